package corpus

// Each function here gives the writer of one line of a kind of text.

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// prose writes one to three sentences, with capitals and punctuation.
func prose(words *vocabulary, lineEnd string) func(*chunk) {
	return func(c *chunk) {
		for sentence := range 1 + c.below(3) {
			if sentence > 0 {
				c.write(" ")
			}
			start := len(c.text)
			words.draw(c)
			capitalize(c.text[start:])
			for range 3 + c.below(24) {
				if c.oneIn(12) {
					c.writeOneOf(",", ",", ",", ",", ",", ";", ":")
				}
				c.write(" ")
				words.draw(c)
			}
			c.writeOneOf(".", ".", ".", ".", ".", ".", "?", "!")
		}
		c.write(lineEnd)
	}
}

// capitalize changes the first letter in place. In our alphabets both cases
// have the same length.
func capitalize(word []byte) {
	first, _ := utf8.DecodeRune(word)
	utf8.EncodeRune(word, unicode.ToUpper(first))
}

// chinese writes clauses with no space between words but around a foreign one.
func chinese(words, foreign *vocabulary) func(*chunk) {
	return func(c *chunk) {
		if c.oneIn(4) {
			c.write("\u3000\u3000")
		}
		for clause := range 1 + c.below(4) {
			if clause > 0 {
				c.writeOneOf("，", "，", "，", "、", "；")
			}
			for range 2 + c.below(5) {
				words.draw(c)
			}
			if c.oneIn(6) {
				c.write(" ")
				foreign.draw(c)
				c.write(" ")
			}
		}
		c.write("。\n")
	}
}

// code fills in statements of C, with a name at each @.
func code(names *vocabulary) func(*chunk) {
	var statements [][]string
	for _, s := range []string{
		"", "", "}", "\t}", "{", "\tbreak;", "\treturn 0;", "\treturn @;",
		"#define @\t\t\t@", "#define @                    @", "#include <@.h>",
		"static int @(struct @ *@)", "\tstruct @ *@;", "\tint @, @;",
		"\tif (!@)", "\tif (@ == @) {", "\tfor (i = 0; i < @; i++) {", "\tcase @:",
		"\t@ = @(@, @);", "\t\t@->@ = @;", "\t\t@(&@);", "\t.@ = @,",
		"\t/* @ @ @ @ */", " * @ @ @ @ @ @ @",
	} {
		statements = append(statements, strings.Split(s+"\n", "@"))
	}
	return func(c *chunk) {
		for i, fixed := range statements[c.below(len(statements))] {
			if i > 0 {
				names.draw(c)
			}
			c.write(fixed)
		}
	}
}

func requests(lines *vocabulary) func(*chunk) {
	return func(c *chunk) {
		lines.draw(c)
		c.write("\n")
	}
}

// position is a number that grows all through a corpus.
func (c *chunk) position() uint64 { return c.index*chunkSize + uint64(len(c.text)) }

func distinct(seed uint64) func(*chunk) {
	return func(c *chunk) {
		c.text = append(strconv.AppendUint(c.text, Mix(c.position()^Mix(seed)), 36), '\n')
	}
}

func oneKey(c *chunk) { c.write("word word word word word word word word\n") }

const serialWidth = 15

// writeSerial writes n in serialWidth digits and ends the line.
func (c *chunk) writeSerial(n uint64) {
	c.text = append(strconv.AppendUint(c.text, 1e14+n, 10), '\n')
}

func sorted(c *chunk) { c.writeSerial(c.position()) }

func prefixed(words *vocabulary) func(*chunk) {
	prefix := "https://example.com/" + strings.Repeat("directory/", 18)
	return func(c *chunk) {
		c.write(prefix)
		words.draw(c)
		c.write("\n")
	}
}

// longKeys draws each key from among as many as there have been chunks, so
// that some recur and new ones keep coming.
func longKeys(length int) func(*chunk) {
	prefix := strings.Repeat("x", length-serialWidth)
	return func(c *chunk) {
		c.write(prefix)
		c.writeSerial(c.Uint64() % (c.index + 2))
	}
}
