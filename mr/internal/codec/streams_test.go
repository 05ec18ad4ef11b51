package codec

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/wordcount/mr/internal/memory"
)

// eachStreamWriter runs test for the formats that have nothing between frames.
func eachStreamWriter(t *testing.T, test func(*testing.T, writer)) {
	for _, w := range []writer{
		{"brotli", Brotli, encodeBrotli},
		{"tool brotli", Brotli, tool("brotli -c -q 5")},
		{"lzma", LZMA, encodeLZMA},
		{"tool lzma", LZMA, tool("xz -F lzma -1")},
		{"zlib", Zlib, encodeZlib},
		{"snappy", Snappy, encodeSnappy},
		{"Hadoop snappy", HadoopSnappy, hadoop(HadoopSnappy, 218_421)},
		{"Hadoop snappy, long chunks", HadoopSnappy, hadoop(HadoopSnappy, 700_000)},
		{"Hadoop lz4", HadoopLZ4, hadoop(HadoopLZ4, 261_100)},
		{"Hadoop lz4, long chunks", HadoopLZ4, hadoop(HadoopLZ4, 700_000)},
		{"Hadoop lz4, short chunks", HadoopLZ4, hadoop(HadoopLZ4, 70)},
	} {
		t.Run(w.name, func(t *testing.T) { test(t, w) })
	}
}

func TestStreamRoundTrip(t *testing.T) {
	mixed := slices.Concat(prose(350_000), noise(140_000), make([]byte, 200_000), prose(150_000))
	eachStreamWriter(t, func(t *testing.T, w writer) {
		for _, text := range [][]byte{nil, []byte("a"), mixed} {
			packed := w.encode(t, text)
			if len(packed) == 0 {
				continue
			}
			expect(t, w.format, packed, text)
			if w.format != Brotli { // which cannot be concatenated
				expect(t, w.format, slices.Concat(packed, packed), slices.Concat(text, text))
			}
			if _, err := decodeAll(t, w.format, append(packed, "and some words that follow"...), 1); err == nil {
				t.Errorf("text after %d bytes goes unseen", len(text))
			}
		}
	})
}

func TestEveryCutOfAStreamIsAnError(t *testing.T) {
	text := prose(300)
	eachStreamWriter(t, func(t *testing.T, w writer) {
		packed := w.encode(t, text)
		for n := range len(packed) {
			got, err := decodeAll(t, w.format, packed[:n], 1)
			if w.format == Snappy && n == len(snappyMagic) {
				continue // between two chunks
			}
			if err == nil || IsCorrupt(err) && n > magicLen || !bytes.HasPrefix(text, got) {
				t.Fatalf("cut at %d of %d: got %q and %v", n, len(packed), got, err)
			}
			failing := io.MultiReader(bytes.NewReader(packed[:n]), iotest.ErrReader(os.ErrPermission))
			if err := decode(t, io.Discard, w.format, packed, failing, ample, 1); err != os.ErrPermission {
				t.Fatalf("failure at %d of %d: got %v", n, len(packed), err)
			}
		}
	})
}

func TestTextUnderACompressedName(t *testing.T) {
	for f, suffix := range suffixes {
		for first := byte(' '); first <= '~'; first++ {
			for _, rest := range [][]byte{[]byte(" ebb and flow\n"), prose(2000)} {
				text := append([]byte{first}, rest...)
				if _, err := decodeAll(t, Sniff("a"+suffix, text), text, 1); err == nil || !strings.Contains(err.Error(), "change its name") {
					t.Errorf("%.20q as %v: %v", text, f, err)
				}
			}
		}
	}
}

func TestASignatureOverrulesTheName(t *testing.T) {
	for _, c := range []struct {
		name string
		head []byte
		want Format
	}{
		{"a.br", encodeGzip(t, nil), Gzip},
		{"a.lz4", encodeLZ4(t, nil), LZ4},
		{"a.snappy", encodeSnappy(t, []byte("a")), Snappy},
		{"a.snappy", []byte("PAR1\x15\x00"), None},
		{"a.br", []byte("version https://git-lfs.github.com/spec/v1\n"), None},
		{"a.br", nil, None},
		{"A.BR", []byte{0x3b}, Brotli},
		{"a.br/b", []byte{0x3b}, None},
		{"a.gz", []byte("plain"), None},
		{"", encodeLZMA(t, nil), LZMA},
	} {
		if got := Sniff(c.name, c.head); got != c.want {
			t.Errorf("%s with %q is %v, want %v", c.name, c.head, got, c.want)
		}
	}
}

func TestTrimSuffix(t *testing.T) {
	for name, want := range map[string]string{"a.csv.GZ": "a.csv", "a.gz.br": "a.gz", "d/a.tgz": "d/a.tar", "a.gz/b": "a.gz/b", "a.txt": "a.txt"} {
		if got := TrimSuffix(name); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

func TestDecodeHadoopLZ4(t *testing.T) {
	text, budget := prose(5000), memory.NewBudget(ample, 1)
	packed, dst := framed(hadoop(HadoopLZ4, 700), 2000)(t, text), make([]byte, len(text))
	if n, err := Decode(HadoopLZ4, dst, packed, budget); err != nil || !bytes.Equal(dst[:n], text) {
		t.Errorf("got %d bytes and %v", n, err)
	}
	if _, err := Decode(HadoopLZ4, dst[1:], packed, budget); err == nil {
		t.Error("it fits a buffer that is too short")
	}
}

func TestFilesThatSparkWrote(t *testing.T) {
	for _, f := range []Format{Zlib, HadoopSnappy, HadoopLZ4} {
		packed, err := os.ReadFile("../../../../shared/data/spark-text" + suffixes[f])
		if err != nil {
			t.Skip("the public test files are not beside the checkout")
		}
		expect(t, f, packed, bytes.Repeat([]byte("low tide\n"), 70_000))
	}
}

func FuzzStreams(f *testing.F) {
	text := prose(300)
	for format, encode := range map[Format]encoder{
		Brotli: encodeBrotli, LZMA: encodeLZMA, Zlib: encodeZlib, Snappy: encodeSnappy,
		HadoopSnappy: hadoop(HadoopSnappy, 100), HadoopLZ4: hadoop(HadoopLZ4, 100),
	} {
		f.Add(suffixes[format], encode(f, text))
	}
	f.Fuzz(func(t *testing.T, name string, packed []byte) {
		var whole, trickled bytes.Buffer
		format := Sniff(name, packed)
		errWhole := decode(t, &whole, format, packed, bytes.NewReader(packed), 64<<20, 1)
		errTrickled := decode(t, &trickled, format, packed, iotest.OneByteReader(bytes.NewReader(packed)), 64<<20, 1)
		if (errWhole == nil) != (errTrickled == nil) || errWhole == nil && !bytes.Equal(whole.Bytes(), trickled.Bytes()) {
			t.Errorf("got %d bytes and %v, but a byte at a time %d and %v", whole.Len(), errWhole, trickled.Len(), errTrickled)
		}
	})
}
