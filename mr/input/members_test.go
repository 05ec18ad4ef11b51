package input_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// linked makes a tar of entries that are "name=text", "name->target" for a hard link, or "name/".
func linked(entries ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		header := &tar.Header{Name: name, Size: int64(len(text))}
		if name, target, ok := strings.Cut(name, "->"); ok {
			header = &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}
		}
		sure(w.WriteHeader(header))
		put(w, []byte(text))
	}
	sure(w.Close())
	return b.Bytes()
}

func TestTarLinksAndReplacements(t *testing.T) {
	const picture = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01"
	const isLink, replaces = "it is a hard link", "it replaces an earlier member"
	for _, c := range []struct {
		entries []string
		fault   string   // of the last entry but one
		texts   []string // that count, if need be under SkipBad
	}{
		{[]string{"./a=ebb", "b->a"}, "b\": " + isLink, []string{"ebb"}},
		{[]string{".a=ebb", ".c->.a", "b->.c"}, "b\": " + isLink, nil},
		{[]string{"./a=ebb", "/a=flow"}, "a\": " + replaces, []string{"ebb"}},
		{[]string{"a=ebb", "a="}, "a\": " + replaces, []string{"ebb"}},
		{[]string{"a=ebb", "a/"}, "a/\": " + replaces, []string{"ebb"}},
		{[]string{"a=ebb", "b=", "a->b"}, "a\": " + replaces, []string{"ebb"}},
		{[]string{"a=ebb", "./a->a", ".b->a", "b.skip->a"}, "", []string{"ebb"}},
		{[]string{"a=", "b->a", "p=" + picture, "q->p", "d/", "d/"}, "", nil},
		{[]string{"a=", "a=ebb", ".b=old", ".b=new", "b.skip=old", "b.skip=new"}, "", []string{"ebb"}},
	} {
		t.Run(fmt.Sprintf("%.12q", c.entries), func(t *testing.T) {
			dir, data := t.TempDir(), linked(append(c.entries, "z=last")...)
			j, store, texts := reads(write(t, dir, "x.tar", data)), filepath.Join(dir, "store"), append(c.texts, "last")
			j.Input.Members = []string{"!*.skip"}
			if c.fault != "" {
				j.refuses(t, c.fault, "unpack the archive")
				pipes(data).refuses(t, c.fault)
				j.into(store).refuses(t, c.fault)
				j.Input.SkipBad = true
			}
			for _, j := range []job{j, j.into(store), j.into(store)} {
				if got := j.check(t, texts...); len(got.skipped) != min(len(c.fault), 1) {
					t.Errorf("skipped %q", got.skipped)
				}
			}
		})
	}
}

func TestLinkedLicenceIsLeftOut(t *testing.T) {
	j := pipes(linked(`a.jsonl={"text":"ebb"}`, "LICENSE=free", "d/LICENSE->LICENSE", ".old/README=read", "README->.old/README"))
	j.Tokens.Record, j.Input.Field = "", "text"
	j.check(t, "ebb")
}

func TestTarsInARowAreTwoFolders(t *testing.T) {
	pipes(slices.Concat(linked("a=ebb"), linked("a=flow"))).check(t, "ebb", "flow")
}

func TestLastZipMemberOfANameCounts(t *testing.T) {
	dir, old := t.TempDir(), []member{{"a", []byte("old")}, {"b", []byte("tide")}}
	j := reads(write(t, dir, "x.zip", zipped(old...)))
	j.into(filepath.Join(dir, "before")).check(t, "old", "tide")
	write(t, dir, "x.zip", zipped(append(old, member{"./a", []byte("new")})...))
	j.into(filepath.Join(dir, "before")).refuses(t, "x.zip")
	j.into(filepath.Join(dir, "after")).check(t, "new", "tide")

	sum := counts{}
	for j.Input.Shards = 3; j.Input.Shard < 3; j.Input.Shard++ {
		got, err := j.runIn(t.Context())
		must(t, err)
		sum.add(got.counts)
	}
	same(t, sum, j.expect("new", "tide"))
}
