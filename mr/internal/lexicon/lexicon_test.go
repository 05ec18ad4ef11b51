package lexicon

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func parse(words, variants string, limit int64) (*Lexicon, error) {
	return Parse(Source{Words: words, Variants: variants, Normalize: func(word string) string { return word }}, limit)
}

func cut(l *Lexicon, run string) (words []string) {
	text := []rune(run)
	lengths := make([]uint8, len(text)+1)
	(&Cutter{Lexicon: l}).Cut(lengths, append(text, make([]rune, 1+Padding)...))
	for i := 0; i < len(text); i += int(lengths[i]) {
		words = append(words, string(text[i:i+int(lengths[i])]))
	}
	return words
}

func TestCuts(t *testing.T) {
	longest := strings.Repeat("长", MaxWord)
	for _, c := range []struct{ words, variants, run, want string }{
		{words: "大学 90\n大学生 2\n生活 50\n活 1\n", run: "大学生活", want: "大学 生活"},
		{words: " 大学\t9\tn\r\n\r\n大学生\r", run: "大学生", want: "大学生"},
		{words: "大学 9\n大学 0\n", run: "大学", want: "大 学"},
		{words: "大学 1\n学生 1000\n", run: "大学生", want: "大学 生"}, // a character that starts a word is no candidate alone
		{words: "大 2\n学 2\n大学 1\n", variants: "大学 0\n大學 1\n", run: "大学大學", want: "大学 大學"},
		{words: "𠀀𠀁 1\n𠀁 1\n", run: "𠀁𠀀𠀁𠀀", want: "𠀁 𠀀𠀁 𠀀"},
		{words: longest, run: longest + "长", want: longest + " 长"},
	} {
		l, err := parse(c.words, c.variants, math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(cut(l, c.run), " "); got != c.want {
			t.Errorf("%q with %q: got %q, want %q", c.run, c.words, got, c.want)
		}
	}
}

// The level-wise search must agree with the plain walk, across blocks and in a crowded table.
func TestSearchAgreesWithWalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	word := func(n int) (text []rune) {
		for range n {
			text = append(text, []rune("一丁七万丈三上下不与丐丑𠀀")[random.IntN(13)])
		}
		return text
	}
	var words strings.Builder
	for range 40_000 {
		words.WriteString(string(word(1+random.IntN(7))) + " " + strconv.Itoa(random.IntN(4)) + "\n")
	}
	l, err := parse(words.String(), "", 1<<22)
	if err != nil {
		t.Fatal(err)
	}
	const size = 5 * blockLen
	text := append(word(size), make([]rune, 1+Padding)...)
	got, want, plain := make([]uint8, size+1), make([]uint8, size), Cutter{Lexicon: l}
	(&Cutter{Lexicon: l}).Cut(got, text)
	for i := size - 1; i >= 0; i-- {
		plain.best[uint8(i)], want[i] = plain.walk(text, i)
	}
	if !slices.Equal(got[:size], want) {
		t.Error("the cuts differ")
	}
}

func TestMalformed(t *testing.T) {
	for words, want := range map[string]string{
		"":                             "no word",
		"hello 3\n":                    "no word",
		"大学 0\n":                       "no word",
		"大学 1\r\n\r\n生活 n\n":           `line 3: want a word and then a count`,
		"大学 -1":                        "line 1: want",
		"大学 1.5":                       "line 1: want",
		"大学\n\xb4\xf3 1":               "line 2: the word \"\\xb4\\xf3\" is not UTF-8",
		"大 9223372036854775807\n学 1":   "line 2: the sum",
		strings.Repeat("长", MaxWord+1): "line 1: the word",
	} {
		if _, err := parse(words, "", math.MaxInt64); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", words, err, want)
		}
	}
	if _, err := parse("大学", "", 1<<20); err == nil || !strings.Contains(err.Error(), "need 2 MiB") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// exp sums the series of e^x with far more precision than a float64 has.
func exp(x *big.Float) *big.Float {
	sum, term := new(big.Float).SetPrec(200), big.NewFloat(1).SetPrec(200)
	for n := 1.0; n < 250; n++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, x), big.NewFloat(n))
	}
	return sum
}

func TestLogIsCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		x := float64(2 + random.Int64N(1<<(1+random.IntN(40))))
		halfwayTo := func(side float64) *big.Float {
			sum := new(big.Float).SetPrec(200).Add(big.NewFloat(log(x)), big.NewFloat(math.Nextafter(log(x), side)))
			return sum.SetMantExp(sum, -1)
		}
		if exact := big.NewFloat(x); exp(halfwayTo(0)).Cmp(exact) > 0 || exp(halfwayTo(math.Inf(1))).Cmp(exact) < 0 {
			t.Errorf("log(%v) = %v is not the nearest", x, log(x))
		}
	}
}
