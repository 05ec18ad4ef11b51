package tokenize

import (
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/tokens"
)

var gptKinds = []tokens.Kind{tokens.GPT2, tokens.CL100K, tokens.O200K}

// gptAlphabet has each class that a pattern tells apart, in each width.
var gptAlphabet = []rune("aAslLeſ'' \n\r\t1!/яЯǅ中ʰ\u0301\ufe0f²٣𝟙\u00a0\u3000。😀𐐀")

func TestGPTPiecesOfDenseMixtures(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 3000 {
		letters := make([]rune, 2+random.IntN(7))
		for i := range letters {
			letters[i] = pick(random, gptAlphabet...)
		}
		var text []byte
		for range 1 + random.IntN(150) {
			text = append(text, string(pick(random, letters...))...)
		}
		c := Config{Tokens: tokens.Options{Kind: pick(random, gptKinds...)}, Kernel: pick(random, kernel.Available()...)}
		checkFile(t, c, text, 1, len(text))
	}
}

// A stretch without a cut is many tokens, so the key limit does not apply to it.
func TestLongRunsOfOneClass(t *testing.T) {
	for _, run := range []string{" ", "7", "٣", "\n ", "中A", "aB", "!\u0301", "a's", "/\n"} {
		for _, kind := range gptKinds {
			text := []byte("x" + strings.Repeat(run, 2*pieceLen/len(run)) + "y z")
			checkFile(t, configFor(tokens.Options{Kind: kind}), text, 1000, len(text))
		}
	}
	c := configFor(tokens.Options{Kind: tokens.CL100K})
	c.MaxKey = 10
	checkFile(t, c, []byte(strings.Repeat("7", 3*pieceLen)), 1000)
	c.Tokens = tokens.Options{Dictionary: testDictionary("")}
	checkFile(t, c, []byte(strings.Repeat("研究生命哈哈哈", pieceLen)), 1000)
}

func TestBadBytesAmongGPTPieces(t *testing.T) {
	c := configFor(tokens.Options{Kind: tokens.GPT2})
	text := []byte("one tw\xffo\n\nthree\n")
	wantError(t, newRig(t, c).mapFile(text, 100), "byte 6: invalid UTF-8")
	c.SkipBad = true
	for size := range len(text) {
		r := newRig(t, c)
		err := r.mapFile(text, size+1)
		if diff := difference(r.counts, tally{"one": 1, "\n": 3, "three": 1}); err != nil || diff != "" || len(r.skipped) != 1 {
			t.Errorf("batches of %d: %v, skipped %v%s", size+1, err, r.skipped, diff)
		}
	}
}

func FuzzGPT(f *testing.F) {
	f.Add(string(gptAlphabet), uint8(0))
	f.Add("IT'S 12345 (camelCase)!\n\n  ok ❤️/\n/x", uint8(60))
	f.Fuzz(func(t *testing.T, text string, indent uint8) {
		text = strings.Repeat("x", int(indent)) + text // moves the text over the seams of masks
		for _, kind := range gptKinds {
			checkFile(t, configFor(tokens.Options{Kind: kind}), []byte(text), 1, len(text))
		}
	})
}
