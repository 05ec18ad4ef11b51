package charset

import (
	"bytes"
	"io"

	"golang.org/x/text/transform"
)

// Invalid stands in the decoded text for what could not be decoded.
const Invalid = 0xff

const replacement = "\ufffd"

// NewReader returns the text of r as UTF-8. c must not be UTF-8 itself.
func (c Charset) NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, &strict{Transformer: c.encoding.NewDecoder(), charset: c})
}

// strict is a decoder that marks the replacement characters it makes up.
type strict struct {
	transform.Transformer
	charset Charset
}

func (s *strict) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	if bytes.Contains(dst[:nDst], []byte(replacement)) {
		s.mark(dst[:nDst], src[:nSrc])
	}
	return nDst, nSrc, err
}

// mark overwrites each made-up U+FFFD in text, which was decoded from src.
func (s *strict) mark(text, src []byte) {
	genuine := s.charset.spell(replacement)
	for {
		i := bytes.Index(text, []byte(replacement))
		if i < 0 {
			return
		}
		end := i + len(replacement)
		madeUp := true
		if genuine != nil {
			// Encodings that can spell U+FFFD keep no state, so decoding the
			// same stretch again tells which bytes it came from.
			_, from, _ := s.Transformer.Transform(text[:i], src, true)
			_, size, _ := s.Transformer.Transform(text[i:end], src[from:], true)
			madeUp = !bytes.Equal(src[from:from+size], genuine)
			src = src[from+size:]
		}
		if madeUp {
			copy(text[i:], []byte{Invalid, Invalid, Invalid})
		}
		text = text[end:]
	}
}
