package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"example.com/wordcount/mr/internal/memory"
)

// prose returns n bytes that compress about as well as English.
func prose(n int) []byte {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(uint64(n), 1)), 1.2, 2, 50_000)
	var text []byte
	for len(text) < n {
		rank := zipf.Uint64()
		text = append(strconv.AppendUint(text, (rank+1)*(rank+77)*31, 36), ' ')
	}
	return text[:n]
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

type encoder func(tb testing.TB, text []byte) []byte

func library(open func(io.Writer) (io.WriteCloser, error)) encoder {
	return func(tb testing.TB, text []byte) []byte {
		var packed bytes.Buffer
		w, err := open(&packed)
		if err == nil {
			_, err = w.Write(text)
		}
		if err == nil {
			err = w.Close()
		}
		if err != nil {
			tb.Fatal(err)
		}
		return packed.Bytes()
	}
}

func tool(command string) encoder {
	return func(tb testing.TB, text []byte) []byte {
		words := strings.Fields(command)
		if _, err := exec.LookPath(words[0]); err != nil {
			tb.Skip(err)
		}
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Stdin = bytes.NewReader(text)
		packed, err := cmd.Output()
		if err != nil {
			tb.Fatal(err)
		}
		return packed
	}
}

// framed encodes each size bytes as a frame of their own.
func framed(encode encoder, size int) encoder {
	return func(tb testing.TB, text []byte) (packed []byte) {
		for part := range slices.Chunk(text, size) {
			packed = append(packed, encode(tb, part)...)
		}
		return packed
	}
}

var (
	encodeGzip    = library(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
	encodeDeflate = library(func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 6) })
	encodeLZ4     = library(func(w io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(w), nil })
	encodeZstd    = library(func(w io.Writer) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	})
	encodeXZ = library(func(w io.Writer) (io.WriteCloser, error) {
		return xz.WriterConfig{DictCap: 1 << 16, BlockSize: 200_000}.NewWriter(w)
	})
	encodeBzip2  = library(func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, &bzip2.WriterConfig{Level: 1}) })
	encodeBrotli = library(func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriter(w), nil })
	encodeZlib   = library(func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil })
	encodeLZMA   = library(func(w io.Writer) (io.WriteCloser, error) { return lzma.WriterConfig{DictCap: 1 << 16}.NewWriter(w) })
	encodeSnappy = library(func(w io.Writer) (io.WriteCloser, error) { return s2.NewWriter(w, s2.WriterSnappyCompat()), nil })
	encodeBGZF   = framed(func(tb testing.TB, text []byte) []byte {
		member := library(func(w io.Writer) (io.WriteCloser, error) {
			z := gzip.NewWriter(w)
			z.Extra = []byte("BC\x02\x00..")
			return z, nil
		})(tb, text)
		binary.LittleEndian.PutUint16(member[16:], uint16(len(member)-1))
		return member
	}, 60_000)
)

// hadoop writes text as one block, in chunks of that size.
func hadoop(f Format, size int) encoder {
	return func(tb testing.TB, text []byte) []byte {
		packed := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
		for part := range slices.Chunk(text, size) {
			chunk := s2.EncodeSnappy(nil, part)
			if f == HadoopLZ4 {
				chunk = make([]byte, lz4.CompressBlockBound(len(part)))
				n, err := lz4.CompressBlock(part, chunk, nil)
				if err != nil {
					tb.Fatal(err)
				}
				chunk = chunk[:n]
			}
			packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(chunk))), chunk...)
		}
		return packed
	}
}

// suffixes name the formats that have no signature.
var suffixes = map[Format]string{Brotli: ".br", LZMA: ".lzma", Zlib: ".deflate", HadoopSnappy: ".snappy", HadoopLZ4: ".lz4"}

type writer struct {
	name   string
	format Format
	encode encoder
}

// libraries need nothing installed.
var libraries = []writer{{"gzip", Gzip, encodeGzip}, {"zstd", Zstd, encodeZstd}, {"xz", XZ, encodeXZ}, {"lz4", LZ4, encodeLZ4}, {"bzip2", Bzip2, encodeBzip2}}

func eachWriter(t *testing.T, test func(*testing.T, writer)) {
	writers := slices.Clone(libraries)
	for format, commands := range [][]string{
		Gzip:  {"gzip", "bgzip"},
		Zstd:  {"zstd", "zstd --long=24 --no-check"},
		Bzip2: {"bzip2"},
		XZ:    {"xz -1 --check=sha256", "xz -0 --check=crc32 -T2 --block-size=100000", "xz -0 --check=none", "xz --x86 --delta --lzma2=preset=0"},
		LZ4:   {"lz4", "lz4 -B4 -BD -BX", "lz4 --no-frame-crc"},
	} {
		for _, command := range commands {
			writers = append(writers, writer{"tool " + command, Format(format), tool(command)})
		}
	}
	for _, w := range writers {
		t.Run(w.name, func(t *testing.T) { test(t, w) })
	}
}

// decode reads r as the pipeline does, and checks that every charge is given back.
func decode(tb testing.TB, w io.Writer, f Format, head []byte, r io.Reader, limit int64, cores int) error {
	budget := memory.NewBudget(limit, cores)
	lease, err := budget.Reserve(Memory(f, head[:min(len(head), SniffLen)]), "the first frame")
	if err != nil {
		return err
	}
	stream, err := NewReader(f, r, Options{Budget: budget, Lease: lease, Parallel: func() int { return cores }})
	if err != nil {
		tb.Fatal(err)
	}
	_, err = io.Copy(w, stream)
	stream.Close()
	lease.Release()
	expectUnused(tb, budget)
	return err
}

func expectUnused(tb testing.TB, budget *memory.Budget) {
	if _, err := budget.Reserve(budget.Pool().Limit(), "all"); err != nil {
		tb.Errorf("something stays charged: %v", err)
	}
}

const ample = 8 << 30

func decodeAll(tb testing.TB, f Format, packed []byte, cores int) ([]byte, error) {
	var text bytes.Buffer
	err := decode(tb, &text, f, packed, bytes.NewReader(packed), ample, cores)
	return text.Bytes(), err
}

func expect(t *testing.T, f Format, packed, want []byte) {
	t.Helper()
	if got := Sniff("f"+suffixes[f], packed[:min(len(packed), SniffLen)]); got != f && f != Deflate {
		t.Fatalf("sniffed %v, want %v", got, f)
	}
	for _, cores := range []int{1, 4} {
		if got, err := decodeAll(t, f, packed, cores); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d cores: got %d bytes and %v, want these %d: %.40q", cores, len(got), err, len(want), want)
		}
	}
}
