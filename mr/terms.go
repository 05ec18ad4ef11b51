package mr

// A sum of stores is right only if they cover no input twice and leave out no shard. Stores do not
// know each other's files, so that is judged by their identities, their shards and their folders.

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A term is a counted store in a sum.
type term struct {
	store         string // as the caller named it, or the saved sum that it is in
	id            string
	shard, shards int               // zero for the whole of an input
	settings      map[string]string // nil inside a saved sum
}

// termsOf returns a store as a term or, if it is a saved sum, the terms that it was made of.
func termsOf(store, id string, settings map[string]string) []term {
	if id == "" { // format version 1 has none, so the path must do
		path, _ := filepath.Abs(store)
		path, _ = filepath.EvalSymlinks(path)
		id = pathID + cmp.Or(path, store)
	}
	own := term{store: store, id: id}
	if settings[settingSum] == "" {
		own.settings = maps.Clone(settings)
		delete(own.settings, settingShard)
		_, _ = fmt.Sscanf(settings[settingShard], "%d/%d", &own.shard, &own.shards) // absent unless it is a shard
	}
	terms := []term{own}
	for saved := range strings.Lines(settings[settingTerms]) {
		t := term{store: store}
		_, _ = fmt.Sscanf(saved, "%d/%d %s", &t.shard, &t.shards, &t.id) // the id may be absent
		terms = append(terms, t)
	}
	return terms
}

// pathID starts the identity of a store that has only its path. Paths are used again, so it is not saved.
const pathID = "path:"

// encodeTerms is what a saved sum remembers. Shards matter no more once they are complete.
func encodeTerms(terms []term, complete bool) string {
	var lines []byte
	for _, t := range terms {
		if complete {
			t.shard, t.shards = 0, 0
		}
		if strings.HasPrefix(t.id, pathID) {
			t.id = ""
		}
		lines = fmt.Appendf(lines, "%d/%d %s\n", t.shard, t.shards, t.id)
	}
	return string(lines)
}

// checkTerms returns an ErrOverlap, or else a *MissingShardError, or nil.
func checkTerms(terms []term) error {
	byID, byFolder := map[string]string{}, map[string][]term{}
	var shards, wholes []term
	var folders []string
	for _, t := range terms {
		if other, seen := byID[t.id]; seen && t.id != "" {
			return fmt.Errorf("%q: %w: %q is the same store, a copy of it or a sum that holds the same counts", t.store, ErrOverlap, other)
		}
		byID[t.id] = t.store
		if t.shards > 0 {
			folder := folderOf(t.store)
			if byFolder[folder] == nil {
				folders = append(folders, folder)
			}
			shards, byFolder[folder] = append(shards, t), append(byFolder[folder], t)
		} else if t.settings != nil {
			wholes = append(wholes, t)
		}
	}
	for _, whole := range wholes {
		if beside := byFolder[folderOf(whole.store)]; beside != nil {
			return overlap(whole, "is not a shard, but is in one folder with", beside[0])
		}
	}
	missing, err := checkShards(shards)
	if err == nil {
		return missing
	}
	// Shards that cannot be of one input may be of several, if each folder has a complete set.
	if slices.ContainsFunc(folders, func(folder string) bool { return cmp.Or(checkShards(byFolder[folder])) != nil }) {
		return err
	}
	return nil
}

// checkShards judges terms as the shards of one input.
func checkShards(terms []term) (missing, err error) {
	if len(terms) == 0 {
		return nil, nil
	}
	first, present := terms[0], map[int]term{}
	for _, t := range terms {
		if other, seen := present[t.shard]; seen || t.shards != first.shards {
			if !seen {
				other = first
			}
			return nil, overlap(t, fmt.Sprintf("is shard %d/%d, which may overlap", t.shard, t.shards), other)
		}
		if t.settings != nil && first.settings != nil {
			if has, otherHas := difference(t.settings, first.settings); has != "" {
				return nil, &SettingsError{t.store, first.store, has, otherHas}
			}
		}
		present[t.shard] = t
	}
	for shard := range first.shards {
		if _, ok := present[shard]; !ok {
			return &MissingShardError{first.store, shard, first.shards, first.shards - len(terms)}, nil
		}
	}
	return nil, nil
}

func overlap(t term, relation string, shard term) error {
	return fmt.Errorf("%q: %w: the store %s shard %d/%d in %q; if their inputs differ, keep each whole set of shards in a folder of its own",
		t.store, ErrOverlap, relation, shard.shard, shard.shards, shard.store)
}

func folderOf(store string) string {
	path, _ := filepath.Abs(store) // without a working directory, the store could not have been opened
	return filepath.Dir(path)
}
