package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/wordcount/mr/internal/memory"
)

const (
	skippable = "\x53\x2a\x4d\x18\x03\x00\x00\x00abc"
	// longWindow is "a b a\n" in a frame that declares a window of 2 GiB.
	longWindow = "\x28\xb5\x2f\xfd\x00\xa8\x31\x00\x00a b a\n"
)

func TestTextIsNoArchive(t *testing.T) {
	for _, text := range []string{"", "BZh PK BZh", "BZh9", "BZh91AY&SY is the magic", "P*M", "(\xb5/", "\x1f", "\x00\x00\x00\x00"} {
		if f := Sniff("", []byte(text)); f != None {
			t.Errorf("%q is taken for %v", text, f)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	mixed := slices.Concat(prose(150_000), noise(140_000), make([]byte, 200_000), prose(150_000))
	eachWriter(t, func(t *testing.T, w writer) {
		for _, text := range [][]byte{nil, []byte("a"), mixed} {
			expect(t, w.format, w.encode(t, text), text)
		}
	})
	expect(t, Deflate, encodeDeflate(t, mixed), mixed)
	t.Run("legacy lz4", func(t *testing.T) {
		frame := tool("lz4 -l")(t, mixed)
		expect(t, LZ4, slices.Concat(frame, frame, []byte{0}), slices.Concat(mixed, mixed))
	})
}

func TestBetweenFrames(t *testing.T) {
	eachWriter(t, func(t *testing.T, w writer) {
		a, empty, b := w.encode(t, []byte("a fo")), w.encode(t, nil), w.encode(t, []byte("o a"))
		want := []byte("a foo a")
		for _, zeros := range []int{0, 1, 2, 3, 512, 2 * sourceSize} {
			padding := make([]byte, zeros)
			expect(t, w.format, slices.Concat(a, empty, padding, b, padding), want)
		}
		expect(t, w.format, slices.Concat(a, encodeGzip(t, []byte("o a"))), want)
		if w.format == Zstd || w.format == LZ4 {
			expect(t, w.format, slices.Concat([]byte(skippable), a, []byte(skippable), b, []byte(skippable)), want)
		}
		for _, rest := range []string{"x", "\x00x", "some words that follow", skippable[:6], skippable[:10]} {
			if got, err := decodeAll(t, w.format, slices.Concat(a, b, []byte(rest)), 2); err == nil || !bytes.Equal(got, want) {
				t.Errorf("before %q: got %q and %v", rest, got, err)
			}
		}
		var got bytes.Buffer
		trickle := iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(slices.Concat(a, b))))
		if err := decode(t, &got, w.format, a, trickle, ample, 2); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("a byte at a time: got %q and %v", &got, err)
		}
	})
}

func TestEveryCutIsAnError(t *testing.T) {
	text := prose(200)
	check := func(t *testing.T, f Format, packed []byte, ends ...int) {
		for n := range len(packed) {
			got, err := decodeAll(t, f, packed[:n], 2)
			if (err == nil) != slices.Contains(ends, n) || !bytes.HasPrefix(slices.Concat(text, text), got) {
				t.Fatalf("cut at %d of %d: got %q and %v", n, len(packed), got, err)
			}
			if n > magicLen && (len(ends) == 0 || n < ends[0]) && !strings.Contains(fmt.Sprint(err), "truncated") {
				t.Fatalf("cut at %d of %d: %v", n, len(packed), err)
			}
			failing := io.MultiReader(bytes.NewReader(packed[:n]), iotest.ErrReader(os.ErrPermission))
			if err := decode(t, io.Discard, f, packed, failing, ample, 2); err != os.ErrPermission {
				t.Fatalf("failure at %d of %d: got %v", n, len(packed), err)
			}
		}
	}
	eachWriter(t, func(t *testing.T, w writer) {
		frame := w.encode(t, text)
		if w.name == "tool bgzip" {
			frame = encodeBGZF(t, text) // without the empty member that ends a file
		}
		check(t, w.format, slices.Concat(frame, frame), len(frame))
	})
	check(t, Deflate, encodeDeflate(t, text))
	t.Run("xz blocks", func(t *testing.T) { check(t, XZ, tool("xz -0 --block-size=64")(t, text)) })
}

func TestNoFlippedBitChangesTheText(t *testing.T) {
	text := prose(150)
	for _, w := range libraries {
		packed := w.encode(t, text)
		for bit := range 8 * len(packed) {
			packed[bit/8] ^= 1 << (bit % 8)
			if got, err := decodeAll(t, w.format, packed, 1); err == nil && !bytes.Equal(got, text) {
				t.Errorf("%s: bit %d gives %q", w.name, bit, got)
			}
			packed[bit/8] ^= 1 << (bit % 8)
		}
	}
}

// allocated returns the bytes that f allocates, starting with empty pools.
func allocated(f func()) int64 {
	runtime.GC()
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLeaseCoversTheDecoder(t *testing.T) {
	text := slices.Concat(prose(1<<20), noise(1<<20))
	const smallObjects = 4 << 10
	excess := func(t *testing.T, w writer, packed []byte) int64 {
		budget := memory.NewBudget(ample, 1)
		before := liveHeap()
		lease, _ := budget.Reserve(Memory(w.format, packed), "a decoder")
		r, _ := NewReader(w.format, bytes.NewReader(packed), Options{Budget: budget, Lease: lease})
		defer r.Close()
		if _, err := io.CopyN(io.Discard, r, int64(len(text)-1)); err != nil {
			t.Fatal(err)
		}
		return liveHeap() - before - lease.Size()
	}
	check := func(t *testing.T, w writer) {
		packed, over := w.encode(t, text), int64(0)
		for range 8 { // a thread that the runtime happens to start takes heap too
			if over = excess(t, w, packed); over <= smallObjects {
				return
			}
		}
		t.Errorf("holds %d bytes more than its lease", over)
	}
	eachWriter(t, check)
	eachStreamWriter(t, check)
}

func TestAReaderClosedEarlyLeavesNothingToTheNext(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	text := prose(150_000)
	eachWriter(t, func(t *testing.T, w writer) {
		packed, budget := w.encode(t, text), memory.NewBudget(ample, 1)
		lease, _ := budget.Reserve(0, "a decoder")
		r, _ := NewReader(w.format, bytes.NewReader(packed), Options{Budget: budget, Lease: lease})
		if _, err := io.CopyN(io.Discard, r, 1000); err != nil {
			t.Fatal(err)
		}
		r.Close()
		expect(t, w.format, packed, text)
	})
}

func TestSmallFilesShareADecoder(t *testing.T) {
	for _, w := range libraries[:3] { // lz4 has a sync.Pool, which the race detector empties
		const files = 100
		packed := w.encode(t, prose(1000))
		got := allocated(func() {
			for range files {
				_ = decode(t, io.Discard, w.format, packed, bytes.NewReader(packed), ample, 1)
			}
		})
		if got/files > 48<<10 {
			t.Errorf("%s: %d bytes a file", w.name, got/files)
		}
	}
}

func TestLongWindows(t *testing.T) {
	t.Run("zstd", func(t *testing.T) { testLongWindow(t, Zstd, []byte(longWindow), 2<<30) })
	t.Run("xz", func(t *testing.T) {
		testLongWindow(t, XZ, tool("xz -T1 --lzma2=preset=0,dict=256MiB")(t, []byte("a b a\n")), 256<<20)
	})
}

func TestShortContentNeedsNoLongWindow(t *testing.T) {
	text := []byte("a b a\n")
	for f, frame := range map[Format][]byte{Zstd: []byte(longWindow), XZ: tool("xz -T2 --lzma2=preset=0,dict=32MiB")(t, text)} {
		if got := allocated(func() { expect(t, f, frame, text) }); got > 4<<20 {
			t.Errorf("%v: six bytes of text allocated %d", f, got)
		}
	}
}

func testLongWindow(t *testing.T, f Format, frame []byte, window int64) {
	expect(t, f, frame, []byte("a b a\n"))
	for _, packed := range [][]byte{frame, slices.Concat(encodeGzip(t, []byte("first")), frame)} {
		err := decode(t, io.Discard, Sniff("", packed), packed, bytes.NewReader(packed), 64<<20, 1)
		if refusal, ok := errors.AsType[*memory.TooLargeError](err); !ok || refusal.Need < window-1<<20 || refusal.Need > window+1<<20 {
			t.Errorf("in 64 MiB: %v", err)
		}
	}
}

func TestPieces(t *testing.T) {
	text := prose(5 << 20)
	for _, w := range []writer{
		{"BGZF", Gzip, encodeBGZF},
		{"small frames", Zstd, framed(encodeZstd, 100_000)},
		{"large frames", Zstd, framed(encodeZstd, 1_500_000)},
		{"bzip2 blocks", Bzip2, tool("bzip2 -1")},
		{"bzip2 streams", Bzip2, framed(tool("bzip2 -1"), 150_000)},
		{"xz blocks", XZ, tool("xz -0 -T2 --block-size=200000")},
	} {
		t.Run(w.name, func(t *testing.T) {
			packed := w.encode(t, text)
			for _, limit := range []int64{10 << 20, 40 << 20, ample} {
				var got bytes.Buffer
				if err := decode(t, &got, w.format, packed, bytes.NewReader(packed), limit, 8); err != nil || !bytes.Equal(got.Bytes(), text) {
					t.Errorf("in %d bytes: got %d bytes and %v", limit, got.Len(), err)
				}
			}
			corrupt := slices.Clone(packed)
			corrupt[len(corrupt)/2] ^= 0x10
			for _, bad := range [][]byte{corrupt, packed[:len(packed)*3/4]} {
				want, wantErr := decodeAll(t, w.format, bad, 1)
				if got, err := decodeAll(t, w.format, bad, 3); err == nil || fmt.Sprint(err) != fmt.Sprint(wantErr) || !bytes.Equal(got, want) {
					t.Errorf("got %d bytes and %v; one core gets %d and %v", len(got), err, len(want), wantErr)
				}
			}

			budget := memory.NewBudget(ample, 2)
			lease, _ := budget.Reserve(0, "a decoder")
			stream, _ := NewReader(w.format, bytes.NewReader(packed), Options{Budget: budget, Lease: lease, Parallel: func() int { return 2 }})
			if _, err := io.CopyN(io.Discard, stream, 1_600_000); err != nil || len(stream.(*reader).ahead.queue) < 2 {
				t.Errorf("nothing is decoded ahead: %v", err)
			}
			stream.Close()
			lease.Release()
			expectUnused(t, budget)
		})
	}
}

func TestBGZFWithAWrongSizeIsStillGzip(t *testing.T) {
	text := prose(1000)
	member := encodeBGZF(t, text)
	lying := slices.Clone(member)
	lying[16] -= 9
	expect(t, Gzip, slices.Concat(member, member, lying, member), bytes.Repeat(text, 4))
}

// A block's header lists the bytes in use, 16 bits for each range of 16. The
// right choice of bytes spells a magic number there.
func TestBzip2BlockThatHoldsAMagicNumber(t *testing.T) {
	for _, magic := range []uint64{bzip2BlockMagic, bzip2EndMagic} {
		var alphabet []byte
		for bit := range bzip2MagicBits {
			if magic>>(bzip2MagicBits-1-bit)&1 != 0 {
				alphabet = append(alphabet, byte('0'+bit))
			}
		}
		text := bytes.Repeat(alphabet, 25_000)
		packed := encodeBzip2(t, text)
		if found := findBzip2Magic(func(int) []byte { return packed }, 32); found == 0 || found > 200 {
			t.Fatalf("the first magic number after the block's own is at bit %d", found)
		}
		expect(t, Bzip2, packed, text)
	}
}

func TestBzip2BlocksThatOutgrowAPiece(t *testing.T) {
	text := slices.Concat(prose(250_000), bytes.Repeat([]byte(strings.Repeat(" ", 200)+"a"), 60_000), prose(250_000))
	expect(t, Bzip2, encodeBzip2(t, text), text)
}

func TestPublicBzip2Files(t *testing.T) {
	paths, _ := filepath.Glob("../../../../shared/data/*.bz2")
	if len(paths) == 0 {
		t.Skip("the public test files are not beside the checkout")
	}
	for _, path := range paths {
		packed, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, Bzip2, packed, tool("bzip2 -d")(t, packed))
	}
}

func FuzzReader(f *testing.F) {
	for _, w := range append(libraries, writer{encode: encodeBGZF}) {
		f.Add(bytes.Repeat(w.encode(f, prose(300)), 3))
	}
	f.Add([]byte(skippable + longWindow))
	f.Add([]byte("BZh9\x17\x72\x45\x38\x50\x90\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, packed []byte) {
		var one, many bytes.Buffer
		errOne := decode(t, &one, Sniff("", packed), packed, bytes.NewReader(packed), 1<<30, 1)
		errMany := decode(t, &many, Sniff("", packed), packed, bytes.NewReader(packed), 1<<30, 3)
		if _, refused := errors.AsType[*memory.TooLargeError](errOne); refused {
			t.Skip("a piece needs no window")
		}
		if (errOne == nil) != (errMany == nil) || !bytes.Equal(one.Bytes(), many.Bytes()) {
			t.Errorf("one core gets %d bytes and %v, three get %d and %v", one.Len(), errOne, many.Len(), errMany)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	text := prose(16 << 20)
	for _, w := range append(libraries,
		writer{"BGZF", Gzip, encodeBGZF}, writer{"zstd frames", Zstd, framed(encodeZstd, 1<<20)}) {
		b.Run(w.name, func(b *testing.B) {
			packed := w.encode(b, text)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decode(b, io.Discard, w.format, packed, bytes.NewReader(packed), ample, runtime.GOMAXPROCS(0)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
