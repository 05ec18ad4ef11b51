package corpus

// A vocabulary has no end. A word is drawn by rank from two power laws: Zipf's
// for a core of common words, and a steeper one beyond, whose endless tail makes
// the number of distinct words grow as a power of the text's length (Heaps' law).
// The spelling follows from the rank, and rarer words are longer.

import (
	"fmt"
	"math"
	"math/bits"
	"unicode/utf8"
)

const (
	coreWords   = 8192
	zipfShift   = 2.7 // flattens the first ranks, as in real text
	cachedWords = 4 * coreWords
)

// A speller writes the word of a rank, drawing on a chunk seeded by that rank.
type speller func(c *chunk, rank uint64)

type vocabulary struct {
	seed               uint64
	spell              speller
	coreMass, tailMass float64
	cached             []string
}

// newVocabulary returns a vocabulary in whose tail frequency falls as
// rank^-exponent. The nearer the exponent is to 1, the faster it grows.
func newVocabulary(seed uint64, exponent float64, spell speller) *vocabulary {
	v := &vocabulary{seed: Mix(seed), spell: spell, coreMass: math.Log(coreWords/zipfShift + 1), tailMass: 1 / (exponent - 1)}
	var c chunk
	for rank := range uint64(cachedWords) {
		c.text = c.text[:0]
		v.spellOut(&c, rank)
		v.cached = append(v.cached, string(c.text))
	}
	return v
}

// draw writes a random word.
func (v *vocabulary) draw(c *chunk) {
	if rank := v.rank(float64(c.Uint64()>>11) / (1 << 53)); rank < cachedWords {
		c.write(v.cached[rank])
	} else {
		v.spellOut(c, rank)
	}
}

// rank is the inverse of the cumulative distribution, for u in [0, 1).
func (v *vocabulary) rank(u float64) uint64 {
	total := v.coreMass + v.tailMass
	if u*total < v.coreMass {
		return uint64(zipfShift * (math.Exp(u*total) - 1))
	}
	return uint64(min(coreWords*math.Pow((1-u)*total/v.tailMass, -v.tailMass), 1<<62))
}

func (v *vocabulary) spellOut(c *chunk, rank uint64) {
	resume := c.PCG
	c.Seed(v.seed, Mix(rank))
	v.spell(c, rank)
	c.PCG = resume
}

// An alphabet lists letters about as often as its language uses them.
type alphabet struct {
	vowels, consonants []rune
	growth             int // sixteenths of a letter that a word gains as its rank doubles
}

var (
	latin    = alphabet{[]rune("eeeeeaaaoooiiiuy"), []rune("tttttnnnnssssrrrhhhdddllccmmwfgpbvk"), 6}
	cyrillic = alphabet{[]rune("оооооееееаааиииуяыю"), []rune("ннннттттсссрррвввллккммддппгзбчйхжшцщф"), 7}
)

func (a alphabet) spell(c *chunk, rank uint64) {
	rarity := min(bits.Len64(rank), 16)
	length := 1 + rarity*a.growth/16 + c.below(3+rarity/4) - rarity/8
	vowel := c.oneIn(3)
	for range length {
		letters := a.consonants
		if vowel {
			letters = a.vowels
		}
		c.text = utf8.AppendRune(c.text, letters[c.below(len(letters))])
		vowel = !vowel && !c.oneIn(4)
	}
}

// spellHan writes one to four characters, out of 5,000 of uneven frequency.
func spellHan(c *chunk, rank uint64) {
	for range 1 + min(bits.Len64(rank)/7, 2) + c.below(2) {
		common := c.below(1 + c.below(1+c.below(5000)))
		c.text = utf8.AppendRune(c.text, 0x4e00+4*rune(common))
	}
}

// spellIdentifier writes a name of up to four parts, or a hexadecimal constant.
func spellIdentifier(c *chunk, rank uint64) {
	if rank > 256 && c.oneIn(8) {
		c.text = fmt.Appendf(c.text, "0x%08x", uint32(c.Uint64()))
		return
	}
	start := len(c.text)
	latin.spell(c, min(rank, 200))
	for range min(max(bits.Len64(rank)-6, 0)/3, 3) {
		c.write("_")
		latin.spell(c, uint64(c.below(500)))
	}
	if rank > 64 && c.oneIn(4) {
		for i := start; i < len(c.text); i++ {
			capitalize(c.text[i:])
		}
	}
}

// spellRequest writes a line of a web server's log.
func spellRequest(c *chunk, _ uint64) {
	c.text = fmt.Appendf(c.text, "10.%d.%d.%d - - \"", c.below(4), c.below(256), c.below(256))
	c.writeOneOf("GET ", "GET ", "GET ", "GET ", "POST ", "HEAD ")
	c.writeOneOf("/api/v2", "/static", "/wiki", "/search", "")
	for range 1 + c.below(3) {
		c.write("/")
		latin.spell(c, uint64(c.below(5000)))
	}
	c.write(` HTTP/1.1" `)
	c.writeOneOf("200", "200", "200", "200", "200", "304", "404", "500")
	c.text = fmt.Appendf(c.text, " %d ", c.below(1+c.below(90000)))
	c.writeOneOf(`"curl/8.5.0"`, `"Go-http-client/1.1"`, `"Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"`,
		`"Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0"`)
}
