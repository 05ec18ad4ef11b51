// Package charset turns text in other encodings into UTF-8.
//
// The decoders of golang.org/x/text write U+FFFD for bytes that they cannot
// read, which would silently change a word. Here such a character becomes the
// byte [Invalid] instead, which UTF-8 never holds, so that the caller can
// refuse or drop the line. A U+FFFD that the input really spells is kept.
package charset

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// A Charset is a character encoding. The zero value is UTF-8.
type Charset struct {
	name     string
	encoding encoding.Encoding
}

// Lookup finds an encoding by its IANA name or its label on the web. The empty name is UTF-8.
func Lookup(name string) (Charset, error) {
	if name == "" {
		return Charset{}, nil
	}
	// IANA comes first because the web reads latin1 and ascii as windows-1252.
	e, err := ianaindex.IANA.Encoding(name)
	if err != nil || e == nil {
		e, err = htmlindex.Get(name)
	}
	switch {
	case err != nil || e == encoding.Replacement:
		return Charset{}, fmt.Errorf("%q is not a known encoding; try a name such as gbk, big5, shift_jis, latin1 or utf-16le", name)
	case e == unicode.UTF8:
		return Charset{}, nil
	}
	return Charset{name, e}, nil
}

// IsUTF8 reports whether text in c needs no decoding.
func (c Charset) IsUTF8() bool { return c.encoding == nil }

func (c Charset) String() string { return c.name }

// Detect returns the encoding of a text that starts with head, and the length
// of its byte order mark. A mark overrules c.
func (c Charset) Detect(head []byte) (found Charset, markLen int) {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xef\xbb\xbf"):
		return Charset{}, 3
	case starts("\xff\xfe\x00\x00"):
		return Charset{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, 4
	case starts("\x00\x00\xfe\xff"):
		return Charset{"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}, 4
	case starts("\xff\xfe"):
		return Charset{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, 2
	case starts("\xfe\xff"):
		return Charset{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, 2
	case starts("\x84\x31\x95\x33") && c.encoding == simplifiedchinese.GB18030:
		return c, 4
	}
	return c, 0
}

// spell returns the bytes for one character, or nil if c has none.
func (c Charset) spell(character string) []byte {
	// An encoder may open with a byte order mark, so take what a second character adds.
	once, err := c.encoding.NewEncoder().Bytes([]byte(character))
	if err != nil {
		return nil
	}
	twice, err := c.encoding.NewEncoder().Bytes([]byte(character + character))
	if err != nil {
		return nil
	}
	return twice[len(once):]
}
