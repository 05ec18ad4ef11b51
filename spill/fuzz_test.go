package spill

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"testing"

	"example.com/wordcount/store"
	"example.com/wordcount/store/storetest"
)

func seedBlock() []byte {
	block, _ := appendRecords(nil, nil, randomModel(seeded(1), 1000, 10).sorted(), blockSize)
	return block
}

// FuzzRecords codes the words of its input, and holds decoding and seeking against the words themselves.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("a ab abc b \x00 a\x00  \xff"), []byte("aba"), int64(254))
	f.Add(bytes.Repeat([]byte("0123456789"), 30), []byte(nil), int64(-1))
	f.Fuzz(func(t *testing.T, text, target []byte, value int64) {
		m := model{}
		for i, word := range bytes.Split(text[:min(len(text), longKey)], []byte(" ")) {
			m[string(word)] = value + int64(i)
		}
		want := slices.Concat(packed(m.sorted())...)
		block, _ := appendRecords(make([]byte, 0, 100), nil, want, blockSize)
		var got []Pair
		var out batch
		out.reset(t.Context(), nil, func(pairs []Pair) error {
			for _, p := range pairs {
				got = append(got, Pair{bytes.Clone(p.Key), p.Value})
			}
			return nil
		})
		check(t, cmp.Or(out.addAll(block), out.flush()))
		checkPairs(t, got, want)

		less, _ := slices.BinarySearchFunc(want, Pair{Key: target}, keyOrder)
		before, _ := appendRecords(nil, nil, want[:less], blockSize)
		at, common, err := seek(block, target)
		if err != nil || at != len(before) || less < len(want) && common != commonPrefix(want[less].Key, target) {
			t.Errorf("seek gave %d, %d, %v; want %d", at, common, err, len(before))
		}
	})
}

// FuzzRow checks that no row makes the decompressor panic or overrun.
func FuzzRow(f *testing.F) {
	for _, codec := range []Codec{S2, Zstd} {
		c, err := newCompressor(codec)
		check(f, err)
		f.Add(c.compress(seedBlock(), 0))
	}
	f.Add([]byte{0, 0xff, 0xff, 0xff, 0xff, 0x07})
	f.Fuzz(func(t *testing.T, row []byte) {
		var d decompressor
		defer d.close()
		data, err := d.appendRow(make([]byte, 0, maxRow), row)
		if err != nil && !errors.Is(err, store.ErrDamaged) || len(data) > maxRow {
			t.Errorf("got %d bytes and %v", len(data), err)
		}
	})
}

// FuzzMerge merges two runs of one arbitrary block each, as if their checksums had been fooled.
func FuzzMerge(f *testing.F) {
	f.Add(seedBlock(), seedBlock(), []byte("a"))
	f.Add([]byte("\x00\x01\x05apple\x04\x01\x01y"), []byte("\x00\x01\x01a\x09\x01\x00"), []byte(nil))
	f.Add([]byte("\x00\xff\xff\x80"), []byte("\x00\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), []byte(nil))
	r, err := Create("s", Config{disk: storetest.NewMemory()})
	check(f, err)
	defer r.Close()
	c, err := newCompressor(S2)
	check(f, err)
	f.Fuzz(func(t *testing.T, a, b, prefix []byte) {
		var runs []run
		for _, block := range [][]byte{a, b} {
			draft := r.store.NewDraft()
			rows := draft.NewAppender()
			check(t, cmp.Or(rows.Append([]byte{blockSection}, c.compress(block[:min(len(block), maxRow)], 0)), rows.EndSpan()))
			written, err := draft.Ingest()
			check(t, err)
			runs = append(runs, run{written, r})
		}
		m := newMerger(runs, blockSection, func(a, b int64) int64 { return a })
		if err := m.merge(t.Context(), prefixRange(prefix), func([]Pair) error { return nil }); err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Error(err)
		}
		check(t, cmp.Or(m.Close(), drop(runs)))
	})
}
