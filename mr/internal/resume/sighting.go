package resume

import (
	"cmp"
	"path"

	"example.com/wordcount/mr/internal/source"
)

// A file that is put into an archive, or taken out of one, may become another
// shard's, and no shard reads another's content. But every shard sees every file's
// name and time, which archives keep. So the shard that meets the member can tell.

// A sighting is where a shard has seen a name with a time.
type sighting struct{ name string }

func (s *sighting) code(c *coder) { c.texts(&s.name) }

// sight notes a file or member. Unless the store knows its content, it refuses
// one that earlier counts have seen only as the other of the two.
func (f *file) sight(o source.Origin, isMember, isKnown bool) error {
	if !f.book.isShard || f.source.IsRemote() {
		return nil
	}
	own := hash(key(sightingEntry, o.Modified.Unix())+path.Base(o.Path)) &^ 1
	if isMember {
		own |= 1
	}
	if !isKnown {
		asOther, otherErr := f.sightedBefore(own ^ 1)
		asItself, err := f.sightedBefore(own)
		if err = cmp.Or(otherErr, err); err != nil {
			return err
		} else if asOther != "" && asItself == "" {
			return cannotTell(o.Name, asOther, "a store of one shard cannot follow a file into or out of an archive")
		}
	}
	f.book.put(key(sightingEntry, own, f.pending.epoch), &sighting{o.Name})
	return nil
}

// sightedBefore returns the name under which an earlier count has seen a hash, or "".
func (f *file) sightedBefore(h int64) (name string, err error) {
	if !f.book.mayHave(h) {
		return "", nil
	}
	var s sighting
	scanErr := f.book.scan("", key(sightingEntry, h), func(key, value []byte) bool {
		if numberAt(key, 1) != f.pending.epoch && !decode(value, &s) {
			err = damagedAt(string(key))
		}
		return s.name == "" && err == nil
	})
	return s.name, cmp.Or(scanErr, err)
}
