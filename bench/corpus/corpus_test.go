package corpus

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"unicode/utf8"
)

func count(tokens [][]byte) map[string]int {
	counts := map[string]int{}
	for _, token := range tokens {
		counts[string(token)]++
	}
	return counts
}

func TestTextDependsOnlyOnItsDescription(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, kind := range []Kind{English, Code, Russian, Chinese, Log, Distinct, Prefixed} {
		c := Corpus{Kind: kind, Size: 5*chunkSize + 1000}
		runtime.GOMAXPROCS(1)
		text := c.Bytes()
		if size := int64(len(text)); size < c.Size || size > c.Size*101/100 || !utf8.Valid(text) {
			t.Errorf("%s: %d bytes for %d, valid UTF-8: %v", kind, size, c.Size, utf8.Valid(text))
		}
		runtime.GOMAXPROCS(3)
		if !bytes.Equal(text, c.Bytes()) {
			t.Errorf("%s changes with the number of threads", kind)
		}
		if c.Seed++; bytes.Equal(text, c.Bytes()) {
			t.Errorf("%s ignores the seed", kind)
		}
	}
}

func TestEnglishHasTheStatisticsOfProse(t *testing.T) {
	text := Corpus{Kind: English, Size: 4 << 20}.Bytes()
	tokens := bytes.Fields(text)
	counts := count(tokens)
	within := func(what string, got, low, high float64) {
		if got < low || got > high {
			t.Errorf("%s is %.3g, want %g to %g", what, got, low, high)
		}
	}
	top := 0
	for _, n := range counts {
		top = max(top, n)
	}
	within("mean token length", float64(len(text))/float64(len(tokens))-1, 4.2, 5.5)
	within("share of the commonest token", float64(top)/float64(len(tokens)), 0.02, 0.08)
	within("growth of the vocabulary in four times the text", float64(len(counts))/float64(len(count(tokens[:len(tokens)/4]))), 1.8, 3)
}

func TestHardShapes(t *testing.T) {
	const keyLength = chunkSize + 7
	for kind, holds := range map[Kind]func(text []byte, tokens [][]byte) bool{
		Distinct: func(_ []byte, tokens [][]byte) bool { return len(count(tokens)) == len(tokens) },
		OneKey:   func(_ []byte, tokens [][]byte) bool { return len(count(tokens)) == 1 },
		OneLine:  func(text []byte, _ [][]byte) bool { return !bytes.ContainsAny(text, "\r\n") },
		Sorted: func(_ []byte, tokens [][]byte) bool {
			return slices.IsSortedFunc(tokens, bytes.Compare) && len(count(tokens)) == len(tokens)
		},
		Prefixed: func(text []byte, tokens [][]byte) bool { return bytes.Count(text, text[:200]) == len(tokens) },
		LongKeys: func(_ []byte, tokens [][]byte) bool {
			return !slices.ContainsFunc(tokens, func(key []byte) bool { return len(key) != keyLength })
		},
	} {
		text := Corpus{Kind: kind, Size: 4 * chunkSize, KeyLength: keyLength}.Bytes()
		if !holds(text, bytes.Fields(text)) {
			t.Errorf("%s is not what its name says", kind)
		}
	}
}
