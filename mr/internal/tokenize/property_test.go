package tokenize

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
)

// fragments are chosen for what they do to some stage.
var fragments = [][]string{
	{"a", "b", "A", "The", "cat", "Z", "_", "__", "7", "42", "id=", "elephants", "\x00"},
	{" ", " ", "  ", "\t", "\v"},
	{"\n", "\n", "\r", "\r\n", "\n\n"},
	{".", ",", ":", ";", "'", "\"", "-", "=", "<"},
	{"\u00a0", "\u0085", "\u2003", "\u2028", "\u202f", "\u3000"},
	{"я", "Мир", "é", "É", "٣", "’", "·", "，", "：", "．", "«"},
	{"词", "频", "。", "か", "ก", "𠀀", "𐐀", "😀", "²", "〇"},
	{"Σ", "ΟΔΟΣ", "İ", "\u212a", "Ⱥ", "ẞ", "ǅ"},
	{"\u0301", "\u0323", "\u0338", "e\u0301", "\u3099", "\u1100", "\u1161", "\u11a8", "가", "ㅏ", "\u212b"},
	{"ａ", "ﬁ", "™", "¨", "ﷺ", "½", "ｶ", "ﾞ", "…", "\ufffd"},
	{"א", "׳", "ア", "\u200d", "\u00ad", "🇦", "‿", "ℹ", "हिन्दी", "\u0600"},
	{"'s", "'S", "'ſ", "'ll", "'Ve", "'r", "'", "/", "\n/", "!", "12345", "٣٣", "ʰ", "中A", "camelCase", "\ufe0f", "❤", " \n "},
	{"研究", "研究生", "生命", "命", "哈", "哈哈哈", "𠀀生", "น้ำ", "ข", "ー", "ｶﾞ"},
}

var badFragments = []string{"\xff", "\xe2\x80", "\x80", "\xc2", "\xed\xa0\x80"}

var patterns = []string{
	`\w+`, `([^\s,]*)`, `\pL+`, `(?i)[k-s]+`, `[^a]+`, `\w+?`, `id=(\d+)`, `^\S+`, `\b\w`, `\B.`, `(a)|b`, `.$`,
	`a*`, `(?m)^.|\Qa.`, `(\pL)(\pL)`, `|a`, `\b(\w*)\b`, `(?i)k.`, `(?s).é`, `^a|7{2,}`,
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func testDictionary(form tokens.Form) *tokens.Dictionary {
	const words = "研究 900\n研究生 20\n生命 500\n命 5\n哈 7\n哈哈 300\n𠀀生 9\n词频 0\n词频词 4\nน้ำ 6\nガー 8\nthe 100\n命 50\n"
	d, err := reference.NewDictionary(words, form)
	if err != nil {
		panic(err)
	}
	return d
}

// pairs is a caller's tokenizer, whose tokens are two characters of every three.
func pairs(line []byte, emit func(start, end int)) error {
	var starts []int
	for i := range string(line) {
		starts = append(starts, i)
	}
	for i := 0; i+2 < len(starts); i += 3 {
		emit(starts[i], starts[i+2])
	}
	return nil
}

func randomOptions(random *rand.Rand) tokens.Options {
	for {
		var o tokens.Options
		sometimes := func() bool { return random.IntN(4) == 0 }
		o.Normalize = pick(random, "", "", "", "", tokens.NFC, tokens.NFKC, tokens.Fold)
		switch random.IntN(10) {
		case 2, 3:
			o.Kind = pick(random, tokens.GPT2, tokens.CL100K, tokens.O200K, tokens.O200K, tokens.Whole)
		case 4:
			o.Dictionary = testDictionary(o.Normalize)
		case 5:
			o.NewTokenizer = func() tokens.Tokenizer { return pairs }
			o.Delimiters = pick(random, "", "", ", ")
		case 0:
			o.Delimiters = pick(random, ",", " \t", "a=<", "\n", "\x00 .")
		case 1:
			o.Regexp = pick(random, patterns...)
		default:
			o.Kind = pick(random, tokens.Space, tokens.Words, tokens.Words, tokens.Letters, tokens.Chars, tokens.Lines)
		}
		o.Lower, o.DocFreq = sometimes(), sometimes()
		o.Phrases, o.Markers = sometimes(), random.IntN(6) == 0
		o.Record = pick(random, "", tokens.File)
		o.Column = pick(random, 0, 0, 0, 0, 0, 0, 1, 2, 3)
		if o.Delimiters != "" && sometimes() {
			o.Column = 2
		}
		if o.Column > 0 {
			o.Columns = pick(random, nil, nil, []int{1}, []int{4, 2})
		}
		if sometimes() {
			o.Stopwords = []string{"a", "", "the", "É", "词", "elephants", "ａ", "ΟΔΟΣ", "b\x00"}[random.IntN(3):]
		}
		if sometimes() {
			o.MinLength, o.MaxLength = random.IntN(4), random.IntN(6)
		}
		if random.IntN(2) == 0 {
			o.NgramMin = pick(random, 1, 2, 3, 7)
			o.NgramMax = o.NgramMin + pick(random, 0, 0, 1, 2)
		}
		if valid(o) {
			return o
		}
	}
}

// randomText draws on a few groups of fragments, so that their mixtures come up often.
func randomText(random *rand.Rand, size int) []byte {
	var pool []string
	for i, group := range fragments {
		if i == 0 || random.IntN(5) < 2+2*one(i < 4) {
			for range pick(random, 1, 1, 1+20*one(i < 2)) {
				pool = append(pool, group...)
			}
		}
	}
	var text []byte
	for len(text) < size {
		fragment := pick(random, pool...)
		if size > pieceLen && random.IntN(4000) == 0 && len(fragment) == 1 {
			fragment = strings.Repeat(fragment, pick(random, 40, 100, windowLen, pieceLen+5))
		}
		text = append(text, fragment...)
	}
	return text
}

func spoil(random *rand.Rand, text []byte) {
	for range 1 + random.IntN(3) {
		copy(text[random.IntN(len(text)):], pick(random, badFragments...))
	}
}

func randomCase(random *rand.Rand, size int) (Config, []byte) {
	c := Config{Tokens: randomOptions(random), Kernel: pick(random, kernel.Available()...)}
	c.SkipBad = random.IntN(4) == 0
	text := randomText(random, 1+random.IntN(size))
	if c.SkipBad && c.Tokens.HoldsLineEnds() { // see TestBadBytesAmongGPTPieces
		return c, text
	}
	if (c.SkipBad || !c.Tokens.NeedsUTF8()) && random.IntN(2) == 0 || random.IntN(30) == 0 {
		spoil(random, text)
	}
	return c, text
}

func TestShortTextsAtEveryCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 4000 {
		c, text := randomCase(random, 300)
		checkFile(t, c, text, 1, 2+random.IntN(40), 100, len(text))
	}
}

func TestTextsOfSeveralPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		c, text := randomCase(random, 4*pieceLen)
		checkFile(t, c, text, 500+random.IntN(2*pieceLen), len(text))
	}
}

// TestEveryCharacter puts each character where its table entry decides the
// tokens. Planes that hold only ideographs, or nothing, are sampled.
func TestEveryCharacter(t *testing.T) {
	for name, c := range map[string]struct {
		options tokens.Options
		frame   string
	}{
		"words":      {tokens.Options{Kind: tokens.Words}, "a@a 1@1 @@ a.@ 1.@" + strings.Repeat(" ", 60)},
		"letters":    {tokens.Options{Kind: tokens.Letters, Lower: true}, "a@ "},
		"nfc":        {tokens.Options{Normalize: tokens.NFC}, "a@\u0323 \u1100@ "},
		"fold":       {tokens.Options{Normalize: tokens.Fold}, "A@\u0323 \u1100@ "},
		"o200k":      {tokens.Options{Kind: tokens.O200K}, "a@A !!@'@ "},
		"dictionary": {tokens.Options{Dictionary: testDictionary("")}, "a@研究@ "},
		"nfkc":       {tokens.Options{Normalize: tokens.NFKC}, "a@\u0323 \u1100@ "},
	} {
		t.Run(name, func(t *testing.T) {
			var text []byte
			for r := rune(0); r <= utf8.MaxRune; r++ {
				if uniform := r >= 0x20000 || r >= 0x3400 && r < 0xa000; !uniform || r%251 == 0 {
					text = append(text, strings.ReplaceAll(c.frame, "@", string(r))...)
				}
			}
			checkFile(t, configFor(c.options), text, len(text))
		})
	}
}

func FuzzMap(f *testing.F) {
	for i, group := range fragments {
		f.Add([]byte("a "+strings.Join(group, "a")+"\n1"+strings.Join(group, "1")), uint64(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64, size uint8) {
		c, _ := randomCase(rand.New(rand.NewPCG(seed, 0)), 1)
		checkFile(t, c, text, 1+int(size), len(text))
	})
}

func FuzzRegexp(f *testing.F) {
	for _, pattern := range patterns {
		f.Add(pattern, "a77 id=4\u212aé, The\nb\ra.")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if o := (tokens.Options{Regexp: pattern}); valid(o) {
			checkFile(t, configFor(o), []byte(text), 1, len(text))
		}
	})
}

func FuzzWords(f *testing.F) {
	f.Add("can't 3.14 a_b __ 词频，א\"א ア_1 e\u0301 a’s", uint16(0))
	f.Add("__a.b__ ___", uint16(windowLen-3))
	f.Fuzz(func(t *testing.T, text string, indent uint16) {
		// The indent moves the text over the seams of masks, and keeps hard characters rare.
		text = strings.Repeat("!", int(indent)%(pieceLen+1)) + text
		checkFile(t, configFor(tokens.Options{Kind: tokens.Words}), []byte(text), int(indent)+1, len(text))
	})
}
