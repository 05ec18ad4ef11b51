package bench

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os/exec"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/dsnet/compress/bzip2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	fastxz "github.com/mikelolasagasti/xz"
	"github.com/parquet-go/parquet-go"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

// A format is a way to save a text.
type format struct {
	name    string
	suffix  string // for a format that is known by name
	options input.Options
	pack    func(w io.Writer, text []byte) error
	// decode, if set, is the library that reads the format. It returns the size of the text.
	decode func(packed []byte) (int64, error)
}

var formats = []format{
	{name: "gzip", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }), decode: decodeWith(gunzip)},
	{name: "zstd", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }), decode: decodeWith(unzstd)},
	{name: "lz4", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(w), nil }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil })},
	{name: "xz", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return fastxz.NewReader(r, 0) })},
	{name: "bzip2", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, &bzip2.WriterConfig{Level: 9}) }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r, nil) })},
	{name: "lzma", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return lzma.NewWriter(w) }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return lzma.NewReader(r) })},
	{name: "brotli", suffix: ".br", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriter(w), nil }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil })},
	{name: "snappy", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return s2.NewWriter(w, s2.WriterSnappyCompat()), nil }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return s2.NewReader(r), nil })},
	{name: "hadoop-deflate", suffix: ".deflate", pack: packWith(func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil }),
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) })},
	{name: "hadoop-snappy", suffix: ".snappy", pack: packHadoop(func(dst, src []byte) (int, error) { return len(s2.EncodeSnappy(dst, src)), nil })},
	{name: "hadoop-lz4", suffix: ".lz4", pack: packHadoop(func(dst, src []byte) (int, error) { return lz4.CompressBlock(src, dst, nil) })},
	{name: "tar", pack: packTar},
	{name: "zip", pack: packZip, decode: decodeWith(unzip)},
	{name: "jsonl", options: input.Options{Field: "text"}, decode: decodeJSON,
		pack: func(w io.Writer, text []byte) error {
			return corpus.WriteJSONLines(w, corpus.Documents(text, linesPerDocument))
		}},
	{name: "parquet", options: input.Options{Field: "text"}, decode: decodeParquet,
		pack: func(w io.Writer, text []byte) error {
			return corpus.WriteParquet(w, corpus.Documents(text, linesPerDocument))
		}},
	{name: "counts", options: input.Options{Counts: true}, pack: packCounts},
	inEncoding("utf-16", "", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	inEncoding("latin1", "latin1", charmap.ISO8859_1),
}

const linesPerDocument = 20

// BenchmarkInput counts eight files of each format, beside its decoder alone on
// the same cores. In %of-parts, 100 is the speed of that decoder and of the
// plain count, one after the other.
func BenchmarkInput(b *testing.B) {
	text := newSample(corpus.English, 4, 8)
	files := func(b *testing.B, content []byte, f format) trial {
		return trial{job: mr.Job{Sources: save(b, content, text().repeats, f.suffix), Input: f.options}, sample: text(), keys: answer.Fields}
	}
	var counting time.Duration
	b.Run("plain", func(b *testing.B) { counting = files(b, text().text, format{}).run(b) })
	b.Run("no-mmap", func(b *testing.B) { files(b, text().text, format{options: input.Options{NoMmap: true}}).run(b) })
	b.Run("stream", func(b *testing.B) {
		whole := bytes.Repeat(text().text, text().repeats)
		r := bytes.NewReader(whole)
		job := mr.Job{Sources: []input.Source{input.Reader("stream", r)}}
		trial{job: job, sample: text(), keys: answer.Fields, reset: func() { r.Reset(whole) }}.run(b)
	})
	for _, f := range formats {
		b.Run(f.name, func(b *testing.B) {
			var packed bytes.Buffer
			must(b, f.pack(&packed, text().text))
			var decoding time.Duration
			if f.decode != nil {
				b.Run("decoder-alone", func(b *testing.B) {
					decoding = alone(b, text(), int64(len(text().text)), func() (int64, error) { return f.decode(packed.Bytes()) })
				})
			}
			b.Run("wordcount", func(b *testing.B) {
				if both := files(b, packed.Bytes(), f).run(b); decoding > 0 && counting > 0 {
					b.ReportMetric(100*float64(decoding+counting)/float64(both), "%of-parts")
				}
			})
		})
	}
}

func packWith(newWriter func(io.Writer) (io.WriteCloser, error)) func(io.Writer, []byte) error {
	return func(w io.Writer, text []byte) error {
		packer, err := newWriter(w)
		if err != nil {
			return err
		}
		_, err = packer.Write(text)
		return errors.Join(err, packer.Close())
	}
}

// packHadoop writes blocks of one chunk, each after its two sizes.
func packHadoop(compress func(dst, src []byte) (int, error)) func(io.Writer, []byte) error {
	const blockSize = 200 << 10
	return func(w io.Writer, text []byte) error {
		chunk := make([]byte, 2*blockSize)
		for block := range slices.Chunk(text, blockSize) {
			n, err := compress(chunk, block)
			if err == nil {
				_, err = w.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(block))<<32|uint64(n)), chunk[:n]...))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// BenchmarkOneFile counts a single file whose blocks are decoded on all cores.
func BenchmarkOneFile(b *testing.B) {
	text := newSample(corpus.English, 4, 8)
	for _, command := range [][]string{{"bzip2"}, {"xz", "-1", "-T2"}} {
		b.Run(command[0], func(b *testing.B) {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Stdin = bytes.NewReader(bytes.Repeat(text().text, text().repeats))
			packed, err := cmd.Output()
			if errors.Is(err, exec.ErrNotFound) {
				b.Skip(err)
			}
			must(b, err)
			trial{job: mr.Job{Sources: save(b, packed, 1, "")}, sample: text(), keys: answer.Fields}.run(b)
		})
	}
}

func packTar(w io.Writer, text []byte) error {
	archive := tar.NewWriter(w)
	return errors.Join(archive.AddFS(fstest.MapFS{"text": {Data: text}}), archive.Close())
}

func packZip(w io.Writer, text []byte) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(fstest.MapFS{"text": {Data: text}}), archive.Close())
}

func packCounts(w io.Writer, text []byte) error {
	_, err := w.Write(append(bytes.Join(bytes.Fields(text), []byte("\t1\n")), "\t1\n"...))
	return err
}

func inEncoding(name, option string, e encoding.Encoding) format {
	return format{
		name:    name,
		options: input.Options{Encoding: option},
		pack: func(w io.Writer, text []byte) error {
			_, err := e.NewEncoder().Writer(w).Write(text)
			return err
		},
		decode: decodeWith(func(r io.Reader) (io.Reader, error) { return e.NewDecoder().Reader(r), nil }),
	}
}

type opener func(io.Reader) (io.Reader, error)

func gunzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

// unzstd decodes on the caller's goroutine, so there is nothing to close.
func unzstd(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) }

func unzip(r io.Reader) (io.Reader, error) {
	packed := r.(*bytes.Reader)
	archive, err := zip.NewReader(packed, packed.Size())
	if err != nil {
		return nil, err
	}
	return archive.File[0].Open()
}

func decodeWith(open opener) func([]byte) (int64, error) {
	return func(packed []byte) (int64, error) {
		r, err := open(bytes.NewReader(packed))
		if err != nil {
			return 0, err
		}
		return io.Copy(io.Discard, r)
	}
}

// Documents are the text without the line ends between them, so the sizes below
// count one more byte for each but the first.

func decodeJSON(packed []byte) (int64, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(packed))
	var text []byte
	for size := int64(-1); ; {
		token, err := decoder.ReadToken()
		if err == io.EOF {
			return size, nil
		} else if err != nil {
			return 0, err
		}
		if token.Kind() == '"' && token.String() == "text" {
			quoted, err := decoder.ReadValue()
			if err != nil {
				return 0, err
			}
			if text, err = jsontext.AppendUnquote(text[:0], quoted); err != nil {
				return 0, err
			}
			size += int64(len(text)) + 1
		}
	}
}

func decodeParquet(packed []byte) (int64, error) {
	file, err := parquet.OpenFile(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return 0, err
	}
	pages := file.Root().Column("text").Pages()
	defer pages.Close()
	for size := int64(-1); ; {
		page, err := pages.ReadPage()
		if err == io.EOF {
			return size, nil
		} else if err != nil {
			return 0, err
		}
		values := page.Data()
		_, offsets := values.ByteArray()
		size += int64(offsets[len(offsets)-1]-offsets[0]) + page.NumValues()
		parquet.Release(page)
	}
}
