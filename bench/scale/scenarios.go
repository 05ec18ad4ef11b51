package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/bench/internal/measure"
)

// A scenario is a row of the matrix: an input, a way to count it, and the
// reference that says what the count must be.
type scenario struct {
	name   string
	kind   corpus.Kind
	pack   packer // default plainFile
	way    way
	flags  string
	keys   answer.Tokenizer // default answer.Fields
	format string           // default tsv
	order  answer.Order
}

// A way is a part of the command line that involves files of the run's own.
type way int

const (
	direct   way = iota
	piped        // through standard input
	reported     // with --report
	listed       // with --only and the top planted phrases
	stored       // with --store
	shown        // by show, from a store made beforehand
)

var scenarios = []scenario{
	// Modes, on text with enough keys to spill.
	{name: "default", kind: corpus.Code},
	{name: "pipe", kind: corpus.Code, way: piped},
	{name: "3-grams", kind: corpus.Code, flags: "-n 3", keys: answer.Ngrams(3)},
	{name: "doc-freq", kind: corpus.Code, flags: "--doc-freq", keys: answer.PerLine(answer.Distinct)},
	{name: "lines", kind: corpus.Code, flags: "-t lines", keys: answer.Lines},
	{name: "sort-count", kind: corpus.Code, flags: "--sort count", order: answer.ByCount},
	{name: "huge-top", kind: corpus.Code, flags: "--top 2000000000", order: answer.ByCount},
	{name: "report", kind: corpus.Code, way: reported},
	{name: "parquet-out", kind: corpus.Code, format: "parquet"},
	{name: "parquet-in", kind: corpus.Code, pack: parquetFile, flags: "--field text"},
	{name: "many-archives", kind: corpus.Code, pack: compressedShards, flags: "--field text"},
	{name: "large-windows", kind: corpus.Code, pack: largeWindows},
	{name: "store", kind: corpus.Code, way: stored},
	{name: "show", kind: corpus.Code, way: shown, flags: "--sort count", order: answer.ByCount},
	{name: "csv", kind: corpus.Code, pack: csvFile, flags: "--input-format csv --field text"},
	{name: "by", kind: corpus.Code, pack: csvFile, flags: "--input-format csv --field text --by group", keys: groupedFields},
	{name: "gpt2", kind: corpus.Code, pack: compressedShards, flags: "--field text -t gpt2", keys: perDocument(answer.GPT2), format: "jsonl"},

	// Questions that need no full table.
	{name: "top", kind: plantedKind, flags: fmt.Sprintf("-n %d --top %d", corpus.PhraseLen, planted.Top), keys: topPhrases, order: answer.ByCount},
	{name: "min-count", kind: plantedKind, flags: fmt.Sprintf("-n %d --min-count %d", corpus.PhraseLen, planted.Least), keys: topPhrases},
	{name: "only", kind: plantedKind, way: listed, keys: topPhrases},

	// Hard shapes.
	{name: "distinct", kind: corpus.Distinct},
	{name: "one-key", kind: corpus.OneKey},
	{name: "sorted", kind: corpus.Sorted},
	{name: "prefixed", kind: corpus.Prefixed},
	{name: "one-line", kind: corpus.OneLine},
	{name: "one-line-grams", kind: corpus.OneLine, flags: "-n 2", keys: answer.Ngrams(2)},
	{name: "long-keys", kind: corpus.LongKeys},
	{name: "tiny-files", kind: corpus.English, pack: tinyFiles},
}

// plantedKind stands for planted, at the size of the run.
const plantedKind corpus.Kind = "planted"

var (
	planted    = corpus.Planted{Top: 100, Least: 50}
	topPhrases = answer.ListedLines(planted.List())
)

// groupOf puts a line in one of ten groups.
func groupOf(line []byte) string { return strconv.Itoa(len(line) % 10) }

// groupedFields gives each token after the group of its line and a TAB.
func groupedFields(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key []byte
		for line := range answer.Lines(text) {
			for token := range answer.Fields(line) {
				if key = append(append(append(key[:0], groupOf(line)...), '\t'), token...); !yield(key) {
					return
				}
			}
		}
	}
}

// perDocument applies keys to each of the documents that the packers make of a text.
func perDocument(keys answer.Tokenizer) answer.Tokenizer {
	return func(text []byte) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			for d := range corpus.Documents(text, linesPerDocument) {
				for key := range keys([]byte(d.Text)) {
					if !yield(key) {
						return
					}
				}
			}
		}
	}
}

// A packer saves a text at path, as a file or a folder, in a form that can be
// read under the budget.
type packer func(path string, memory amount, text iter.Seq[[]byte]) error

func plainFile(path string, _ amount, text iter.Seq[[]byte]) error {
	return measure.WritePieces(path, text)
}

// csvFile saves a row for each line, with its group.
func csvFile(path string, _ amount, text iter.Seq[[]byte]) error {
	return measure.WriteFile(path, func(w io.Writer) error {
		rows := csv.NewWriter(w)
		err := rows.Write([]string{"group", "text"})
		for piece := range text {
			for line := range answer.Lines(piece) {
				err = cmp.Or(err, rows.Write([]string{groupOf(line), string(line)}))
			}
		}
		rows.Flush()
		return cmp.Or(err, rows.Error())
	})
}

const linesPerDocument = 60

func parquetFile(path string, _ amount, text iter.Seq[[]byte]) error {
	return measure.WriteFile(path, func(w io.Writer) error {
		return corpus.WriteParquet(w, func(yield func(corpus.Document) bool) {
			for piece := range text {
				for d := range corpus.Documents(piece, linesPerDocument) {
					if !yield(d) {
						return
					}
				}
			}
		})
	})
}

// A compressor is a gzip or zstd writer.
type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// compressedShards saves each piece as JSON Lines, in gzip and zstd by turns.
func compressedShards(dir string, _ amount, text iter.Seq[[]byte]) error {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		return err
	}
	compressors := []compressor{encoder, gzip.NewWriter(nil)}
	files := folder{dir: dir}
	for piece := range text {
		var packed bytes.Buffer
		z := compressors[files.count%len(compressors)]
		z.Reset(&packed)
		err := errors.Join(corpus.WriteJSONLines(z, corpus.Documents(piece, linesPerDocument)), z.Close(), files.add(packed.Bytes()))
		if err != nil {
			return err
		}
	}
	return nil
}

// largeWindows deals the text to eight zstd files whose windows each take up to
// an eighth of the budget, so that their readers have to take turns.
func largeWindows(dir string, memory amount, text iter.Seq[[]byte]) (err error) {
	window := min(1<<(bits.Len64(uint64(memory/8))-1), 128<<20)
	var packed [8]bytes.Buffer
	var encoders [len(packed)]*zstd.Encoder
	for i := range encoders {
		if encoders[i], err = zstd.NewWriter(&packed[i], zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1)); err != nil {
			return err
		}
	}
	turn := 0
	for piece := range text {
		if _, err := encoders[turn%len(encoders)].Write(piece); err != nil {
			return err
		}
		turn++
	}
	files := folder{dir: dir}
	for i, encoder := range encoders {
		err = errors.Join(err, encoder.Close(), files.add(packed[i].Bytes()))
	}
	return err
}

// tinyFiles cuts the text, at spaces, into files of about 500 bytes: a million
// of them at the large default size.
func tinyFiles(dir string, _ amount, text iter.Seq[[]byte]) error {
	files := folder{dir: dir}
	for piece := range text {
		for len(piece) > 0 {
			n := min(500, len(piece))
			for n < len(piece) && piece[n] != ' ' {
				n++
			}
			if err := files.add(piece[:n]); err != nil {
				return err
			}
			piece = piece[n:]
		}
	}
	return nil
}

// A folder is filled with numbered files, a thousand to a subfolder.
type folder struct {
	dir   string
	count int
}

func (f *folder) add(content []byte) error {
	path := filepath.Join(f.dir, fmt.Sprint(f.count/1000), fmt.Sprint(f.count))
	if f.count%1000 == 0 {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	f.count++
	return os.WriteFile(path, content, 0o666)
}
