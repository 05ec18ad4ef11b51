package main

import (
	"bytes"
	"testing"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
)

func TestAnswerIsTheCountOfTheStream(t *testing.T) {
	for _, c := range []struct{ size, keys uint64 }{{1, 1}, {300_000, 2}, {2_000_000, 30_030}} {
		s := newStream(corpus.Corpus{Kind: corpus.English, Size: 600_000, Seed: c.keys}, c.size, c.keys)
		var text, output bytes.Buffer
		size, err := s.write(&text, func(block []byte) error {
			_, err := text.Write(block)
			return err
		})
		if err != nil || size != int64(text.Len()) || size < int64(c.size) {
			t.Fatalf("%+v: wrote %d bytes and reported %d, %v", c, text.Len(), size, err)
		}
		var counted answer.Digest
		counted.AddText(text.Bytes(), answer.Fields)
		keys, tokens, err := s.writeAnswer(&output)
		if err != nil || keys < int64(c.keys) || tokens != counted.Tokens {
			t.Errorf("%+v: %d keys and %d of %d tokens, %v", c, keys, tokens, counted.Tokens, err)
		}
		if err := counted.Check(bytes.NewReader(output.Bytes()), "tsv", answer.ByKey); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAmount(t *testing.T) {
	for text, want := range map[string]amount{"64": 64, "5e8": 5e8, "64M": 64 << 20, "1.5G": 3 << 29, "": 0, "0": 0, "G": 0, "1MK": 0, "NaN": 0} {
		var got amount
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
