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
	"strings"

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

// Lookup finds an encoding by its IANA name, its label on the web or one of its
// names in Python and Java. The empty name is UTF-8.
func Lookup(name string) (Charset, error) {
	if name == "" {
		return Charset{}, nil
	}
	switch e := find(name); e {
	case nil, encoding.Replacement:
		return Charset{}, fmt.Errorf("%q is not a known encoding; try a name such as gbk, big5, shift_jis, latin1 or utf-16le", name)
	case unicode.UTF8:
		return Charset{}, nil
	case simplifiedchinese.GBK: // files so labelled often hold the longer codes
		return Charset{name, simplifiedchinese.GB18030}, nil
	default:
		return Charset{name, e}, nil
	}
}

func find(name string) encoding.Encoding {
	bare := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(name)))
	switch bare {
	case "utf32", "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	}
	spellings := []string{alias(bare), name, strings.ReplaceAll(name, "_", "-"), bare}
	// IANA comes first because the web reads Latin-1 and ASCII as Windows-1252.
	for _, index := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		for _, spelling := range spellings {
			if e, err := index(spelling); err == nil && e != nil {
				return e
			}
		}
	}
	return nil
}

// alias returns the IANA name for one, without - and _, that neither index has,
// or that only the web has and takes for another table.
func alias(bare string) string {
	switch bare {
	case "ascii", "usascii", "ansix3.41968":
		return "us-ascii"
	case "iso88591":
		return "iso-8859-1"
	case "iso88599":
		return "iso-8859-9"
	case "cp874":
		return "windows-874"
	case "cp932":
		return "shift_jis"
	case "cp949", "uhc", "euckr":
		return "euc-kr"
	case "cp950":
		return "big5"
	case "eucjp":
		return "euc-jp"
	case "iso2022jp":
		return "iso-2022-jp"
	case "macroman":
		return "macintosh"
	case "utf8sig":
		return "utf-8"
	case "utf16", "utf16le", "utf16be":
		return "utf-" + bare[len("utf"):]
	}
	return ""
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
