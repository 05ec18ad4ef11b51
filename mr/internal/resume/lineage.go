package resume

import (
	"cmp"
	"slices"
	"time"

	"example.com/wordcount/mr/internal/codec"
)

// Content finds a file that has moved, and a path one that has been edited. One
// that has been edited and then renamed or compressed shows neither, and would
// pass for new. So records are also filed under their lineage: what such a file keeps.

// lineage returns the hashes of a place's unpacked name and of its inode. In a
// store of one shard, which does not see all content, it adds that of its time.
func (p *place) lineage(isShard bool) []int64 {
	hashes := []int64{hash(codec.TrimSuffix(p.Path) + "\x00" + p.Name)}
	if p.Stamp.Born != 0 {
		hashes = append(hashes, hash(key(lineageEntry, p.Stamp.Inode, p.Stamp.Born)+p.Part))
	}
	if isShard && p.Part == "" && p.Modified%int64(time.Second) != 0 {
		hashes = append(hashes, hash(key(lineageEntry, p.Modified)))
	}
	return hashes
}

// checkLineage refuses a place that descends from a record whose content is nowhere to be found.
func (f *file) checkLineage(here *place, why string) (err error) {
	for _, h := range here.lineage(f.book.isShard) {
		if err != nil || f.source.IsRemote() || !f.book.mayHave(h) {
			continue
		}
		list := key(lineageEntry, h)
		err = cmp.Or(f.scanOnce(list, list, func(key, _ []byte) bool {
			var r *record
			if r, err = f.book.record(numberAt(key, 1)); r == nil || !slices.Contains(r.lineage(f.book.isShard), h) {
				return err == nil
			}
			if r.Path == here.Path && r.Part == "" {
				return true // match has judged the file's own record
			}
			var lot fate
			if lot, err = f.fateOf(r); err == nil && (lot == gone || lot == replaced) {
				err = cannotTell(f.source.Name, r.Path, why)
			}
			return err == nil
		}), err)
	}
	return err
}
