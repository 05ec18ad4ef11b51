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
	const replaces = "it replaces an earlier member"
	for _, c := range []struct {
		entries []string
		fault   string   // of the last entry but one
		texts   []string // that count, if need be under SkipBad
	}{
		{[]string{"./a=ebb", "b->a", "c=flow", "d->b", "e->c"}, "", []string{"ebb", "ebb", "flow", "ebb", "flow"}},
		{[]string{".a=ebb", "b->.a", ".a=flow", "c->.a", ".p=" + picture, "q->.p"}, "", []string{"ebb", "flow"}},
		{[]string{"a=ebb", "b->a", "b=flow"}, "b\": " + replaces, []string{"ebb", "ebb"}},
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
				pipes(data).refuses(t, "unpack the archive")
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

func TestLinksCountInEachShardOnce(t *testing.T) {
	inner := linked("i=tide")
	j := reads(write(t, t.TempDir(), "x.tar.gz", gzipped(linked("a=ebb", "b->a", "t="+string(inner), "u->t"))))
	j.check(t, "ebb", "ebb", "tide", "tide")
	sum := counts{}
	for j.Input.Shards = 3; j.Input.Shard < 3; j.Input.Shard++ {
		got, err := j.runIn(t.Context())
		must(t, err)
		sum.add(got.counts)
	}
	same(t, sum, j.expect("ebb", "ebb", "tide", "tide"))
}

func TestLinksThatCannotBeFollowed(t *testing.T) {
	data := linked("a=ebb", "b->a")
	pipes(data).refuses(t, `b": it is a hard link`, "unpack the archive")
	j := reads(write(t, t.TempDir(), "x.zip", zipped(member{"x.tar", data})))
	j.refuses(t, `b": it is a hard link`, "unpack the archive")
	j.Input.SkipBad = true
	j.check(t, "ebb")
	reads(write(t, t.TempDir(), "x.tar", linked(".a=ebb", ".c->.a", "b->.c"))).refuses(t, `.c": it is a hard link`)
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
