package kernel_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/kernel/guard"
)

// unquoteSlowly is Unquote a byte at a time.
func unquoteSlowly(src []byte) (text []byte, read int) {
	for ; read < len(src) && src[read] != '"' && src[read] >= ' '; read++ {
		b := src[read]
		if b == '\\' {
			if read+1 == len(src) {
				break
			}
			i := strings.IndexByte(`"\/bfnrt`, src[read+1])
			if i < 0 {
				break
			}
			b = "\"\\/\b\f\n\r\t"[i]
			read++
		}
		text = append(text, b)
	}
	return text, read
}

func TestUnquote(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "word ", "é", "\xff", "\x7f", `\n`, `\\`, `\\\\`, `\"`, `\/`, `\b\f\r\t`, strings.Repeat("x", 61)}
	const room = 1 << 12
	in, out := guard.Copy(t, make([]byte, room)), guard.Copy(t, make([]byte, room))
	for range 30_000 {
		var text []byte
		for range random.IntN(50) {
			text = append(text, parts[random.IntN(len(parts))]...)
			switch random.IntN(60) {
			case 0:
				text = append(text, byte(random.Uint32()))
			case 1:
				text = append(text, '\\', byte(random.Uint32()))
			}
		}
		text = text[:len(text)-random.IntN(min(2, len(text)+1))]
		src, dst := append(in[:room-len(text)], text...)[room-len(text):], out[room-len(text):]
		want, wantRead := unquoteSlowly(src)
		for _, k := range kernel.Available() {
			clear(dst)
			if written, read := k.Unquote(dst, src); read != wantRead || !bytes.Equal(dst[:written], want) {
				t.Fatalf("%v: %q gave %q after %d bytes, want %q after %d", k, src, dst[:written], read, want, wantRead)
			}
		}
	}
}

// TestValidUTF8 puts each run of four telling bytes at the ends of a text and
// across the seam between two vectors.
func TestValidUTF8(t *testing.T) {
	const telling = "a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
	plain := bytes.Repeat([]byte("x"), 150)
	text, kernels := guard.Copy(t, plain), kernel.Available()
	for i := range len(telling) * len(telling) * len(telling) * len(telling) {
		for _, at := range [...]int{0, 2, 65, len(text) - 4} {
			copy(text, plain)
			for j, rest := 0, i; j < 4; j, rest = j+1, rest/len(telling) {
				text[at+j] = telling[rest%len(telling)]
			}
			want := utf8.Valid(text)
			for _, k := range kernels {
				if k.ValidUTF8(text) != want {
					t.Fatalf("%v: %q at %d: want %v", k, text[at:at+4], at, want)
				}
			}
		}
	}
	mixed := guard.Copy(t, []byte(strings.Repeat("aé词😀", 30)))
	for i := range mixed {
		for _, part := range [][]byte{mixed[i:], mixed[:i]} {
			for _, k := range kernels {
				if want := utf8.Valid(part); k.ValidUTF8(part) != want {
					t.Fatalf("%v: %q: want %v", k, part, want)
				}
			}
		}
	}
}
