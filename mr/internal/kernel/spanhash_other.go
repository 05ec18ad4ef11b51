//go:build !amd64

package kernel

func (h *Hasher) spans(dst []uint64, text []byte, spans []Span) { h.spansPortable(dst, text, spans) }
