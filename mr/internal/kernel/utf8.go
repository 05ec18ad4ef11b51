package kernel

import "unicode/utf8"

//go:generate go -C gen run ./utf8 -out ../utf8_amd64.s -stubs ../utf8_stubs_amd64.go -pkg kernel

// ValidUTF8 is utf8.Valid, at the same speed for any script.
//
// The vector loops judge each byte by the three before it. That leaves the
// first three bytes, and a character cut short by the end, to be checked here.
func (k Kernel) ValidUTF8(text []byte) bool {
	const context = utf8.UTFMax - 1
	if k == Portable || len(text) < context+64 {
		return utf8.Valid(text)
	}
	for i := 0; i < context; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return false
		}
		i += size
	}
	if r, size := utf8.DecodeLastRune(text); r == utf8.RuneError && size == 1 {
		return false
	}
	return k.validInside(text)
}
