package ledger

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"testing"
)

type committed struct {
	entries map[string][]byte
	gets    int
}

func (c *committed) Get(key []byte) ([]byte, bool, error) {
	c.gets++
	value, ok := c.entries[string(key)]
	return value, ok, nil
}

// session opens a book, and commits what use does with it.
func (c *committed) session(t *testing.T, use func(*Book)) {
	t.Helper()
	b, err := New(c, 1<<20)
	must(t, err)
	use(b)
	if c.entries == nil {
		c.entries = map[string][]byte{}
	}
	for key, value := range b.Changes() {
		c.entries[string(key)] = value
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, b *Book, path string, digest uint64) *File {
	t.Helper()
	f, err := b.Begin(path, Fingerprint{Size: 1, Digest: digest}, binary.AppendUvarint(nil, digest))
	must(t, err)
	return f
}

func TestEqualFilesTakeLinearTime(t *testing.T) {
	const files = 5000
	var c committed
	for _, dir := range []string{"/no/such/old", "/no/such/new"} {
		c.session(t, func(b *Book) {
			for i := range files {
				if f := begin(t, b, fmt.Sprint(dir, i), 7); (f != nil) != (dir == "/no/such/old") {
					t.Fatalf("file %d in %s: to be counted is %v", i, dir, f != nil)
				} else if f != nil {
					must(t, f.End(true))
				}
			}
			select {
			case <-b.Backlog():
			default:
				t.Error("no checkpoint is asked for")
			}
		})
	}
	if c.gets > 10*files {
		t.Errorf("%d look-ups for %d files", c.gets, files)
	}
}

func TestReplacementMustHaveEveryCountedPart(t *testing.T) {
	var c committed
	mark := Mark{Offset: 5, Sum: 6, Carry: []byte("a ")}
	c.session(t, func(b *Book) {
		f := begin(t, b, "/f", 1)
		f.SetMark("/1", mark, true)
		f.SetMark("/2", mark, true)
	})
	c.session(t, func(b *Book) {
		if path, _ := b.Partial(); path != "/f" {
			t.Errorf("the partial file is %q", path)
		}
		f := begin(t, b, "/f", 2)
		if got, ok, err := f.Mark("/1"); err != nil || !ok || !reflect.DeepEqual(got, mark) {
			t.Errorf("the mark is %v, %v, %v", got, ok, err)
		}
		if err := f.End(true); err != ErrChanged {
			t.Errorf("got %v, want a change", err)
		}
	})
}

func TestDamagedEntryIsAnError(t *testing.T) {
	c := committed{entries: map[string][]byte{"p/f": {version, 1, 2}}}
	c.session(t, func(b *Book) {
		if _, err := b.Begin("/f", Fingerprint{}, nil); err == nil {
			t.Error("a short record is accepted")
		}
	})
}

func TestSample(t *testing.T) {
	sample := func(data []byte) Fingerprint {
		f, err := Sample(bytes.NewReader(append([]byte("..."), data...)), 3, int64(len(data)))
		must(t, err)
		return f
	}
	for _, size := range []int{1, sampleBlockSize + 1, sampleSize, sampleSize + 1, 3*sampleSize + 5} {
		data := make([]byte, size)
		before := sample(data)
		for _, i := range []int{0, size - 1} {
			data[i]++
			if sample(data) == before {
				t.Errorf("byte %d of %d is not sampled", i, size)
			}
			data[i]--
		}
	}
	if _, err := Sample(bytes.NewReader(nil), 0, 1); err != io.ErrUnexpectedEOF {
		t.Errorf("a short file gives %v", err)
	}
}

// Stores outlive releases, so these bytes must keep their meaning.
var frozen = []struct {
	entry entry
	value string
}{
	{&record{Fingerprint{300, 2}, 3, 4, true}, "\x01\xac\x02\x02\x03\x04\x01"},
	{&Mark{1, 2, false, []byte("a ")}, "\x01\x01\x02\x00\x02a "},
	{&holders{3, 2, 1}, "\x01\x03\x02\x01"},
	{&holder{[]byte("/f")}, "\x01\x02/f"},
	{partial{2: "/b", 1: "/a"}, "\x01\x01\x02/a\x02\x02/b"},
	{&seen{}, "\x01"},
}

func blank(like entry) entry {
	if _, ok := like.(partial); ok {
		return partial{}
	}
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(entry)
}

func TestFormat(t *testing.T) {
	for _, c := range frozen {
		if e := blank(c.entry); string(encode(c.entry)) != c.value || !decode([]byte(c.value), e) || !reflect.DeepEqual(e, c.entry) {
			t.Errorf("%v is written as %q, and %q is read as %v", c.entry, encode(c.entry), c.value, e)
		}
	}
	data := make([]byte, 1<<20)
	for i := range data {
		data[i] = byte(i % 251)
	}
	if f, _ := Sample(bytes.NewReader(data), 0, 1<<20); f.Digest != 0xfb0bbeb0a9117d8e {
		t.Errorf("the sampled digest is %#x", f.Digest)
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range frozen {
		f.Add([]byte(c.value))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, c := range frozen {
			first, second := blank(c.entry), blank(c.entry)
			if decode(value, first) && (!decode(encode(first), second) || !reflect.DeepEqual(first, second)) {
				t.Errorf("%q is read as %v, which comes back as %v", value, first, second)
			}
		}
	})
}
