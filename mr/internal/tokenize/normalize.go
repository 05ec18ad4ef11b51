package tokenize

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/tokens"
)

// Nearly all characters are stable: they are normal as they stand, and nothing
// before them can combine with them. Text is normal up to the stable character
// before the first unstable one, so the library sees only the runs of unstable
// characters, each with the character that it may attach to.

// A normalForm is a Unicode normal form and a table that flags what is unstable in it.
type normalForm struct {
	form     norm.Form
	unstable *runeTable
}

func newNormalForm(name tokens.Form) *normalForm {
	f := &normalForm{form: norm.NFC}
	if name == tokens.NFKC {
		f.form = norm.NFKC
	}
	f.unstable = flagTable(func(r rune) bool {
		return !f.startsSegment(string(r)) || !f.form.IsNormalString(string(r))
	})
	return f
}

func (f *normalForm) startsSegment(text string) bool {
	return f.form.PropertiesString(text).BoundaryBefore() && f.form.FirstBoundaryInString(text) == 0
}

func (f *normalForm) isStable(r rune) bool {
	return r < utf8.RuneSelf || byte(f.unstable.lookup(r)) != flagged
}

// before returns the cutter for text that is yet to be normalized, given the one
// for normal text.
func (f *normalForm) before(normal cutter) cutter {
	if normal.within == nil {
		return normal
	}
	return cutter{peeks: true, within: func(before, after rune) bool {
		if !f.isStable(after) {
			spelled := f.form.String(string(after))
			if !f.startsSegment(string(after)) || !f.startsSegment(spelled) {
				return false
			}
			after, _ = utf8.DecodeRuneInString(spelled)
		}
		if !f.isStable(before) {
			before, _ = utf8.DecodeLastRuneInString(f.form.String(string(before)))
		}
		return normal.within(before, after)
	}}
}

type normalizer struct {
	form    norm.Form
	patcher patcher
	masks   [pieceLen / maskLen]uint64
	flags   [pieceLen]byte
	out     *buffer
}

func newNormalizer(m *Mapper) *normalizer {
	f := m.plan.form
	return &normalizer{
		form:    f.form,
		patcher: patcher{kernel: m.plan.config.Kernel, table: f.unstable},
		out:     m.newBuffer("the normal form of a long token or line"),
	}
}

// apply returns the normal form of piece, which is piece itself if that is
// plainly normal. It is valid until the next call.
func (n *normalizer) apply(piece []byte) ([]byte, error) {
	n.out.bytes = n.out.bytes[:0]
	if len(piece) > pieceLen {
		if n.form.QuickSpan(piece) == len(piece) {
			return piece, nil
		}
		err := n.transform(piece)
		return n.out.bytes, err
	}
	if isASCII(n.patcher.kernel, &n.masks, piece) {
		return piece, nil
	}
	flags := n.flags[:len(piece)]
	clear(flags)
	n.patcher.patch(flags, piece)
	for done := 0; ; {
		stable := bytes.IndexByte(flags[done:], flagged)
		if stable < 0 && done == 0 {
			return piece, nil
		}
		if stable < 0 {
			err := n.copyStable(piece[done:])
			return n.out.bytes, err
		}
		_, base := utf8.DecodeLastRune(piece[done : done+stable])
		from, to := done+stable-base, done+stable
		for to < len(flags) && flags[to] == flagged {
			to++
		}
		if err := n.copyStable(piece[done:from]); err != nil {
			return nil, err
		}
		if err := n.transform(piece[from:to]); err != nil {
			return nil, err
		}
		done = to
	}
}

func (n *normalizer) copyStable(text []byte) error {
	if err := n.out.reserve(len(text)); err != nil {
		return err
	}
	n.out.bytes = append(n.out.bytes, text...)
	return nil
}

func (n *normalizer) transform(text []byte) error {
	for {
		if err := n.out.reserve(len(text) + norm.MaxTransformChunkSize); err != nil {
			return err
		}
		out := n.out.bytes
		written, read, err := n.form.Transform(out[len(out):cap(out)], text, true)
		n.out.bytes, text = out[:len(out)+written], text[read:]
		if err != transform.ErrShortDst {
			return err
		}
	}
}
