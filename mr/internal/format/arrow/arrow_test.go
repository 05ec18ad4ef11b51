package arrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/formattest"
	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
)

// Package table holds the values against pyarrow's. These tests are of how a source divides.

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile("../table/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// byRow reads a stream as it would one of large batches, with each row as a part.
var byRow = format.Format{Open: func(in format.Input) (format.Layout, error) {
	layout, err := openParts(in, (*index).readStream)
	var parts []format.Part
	for _, p := range layout.Parts {
		for row := range p.(*part).rows {
			one := *p.(*part)
			one.from, one.to = row, row+1
			parts = append(parts, &one)
		}
	}
	layout.Parts = parts
	return layout, err
}}

var samples = map[string][]string{
	"stream.arrow": {"string", "view", "bool", "decimal9", "messages.role", "messages.votes", "pairs"},
	"deltas.arrow": {"label", "lists.n"},
}

func TestPartsEqualFrames(t *testing.T) {
	for name, fields := range samples {
		data := bytes.Repeat(sample(t, name), 2) // as cat joins streams
		want, err := formattest.Read(Format, data, 50, fields...)
		got, err2 := formattest.Read(byRow, data, 50, fields...)
		half := len(want.Records) / 2
		if err != nil || err2 != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(want.Records[0].Values, want.Records[half].Values) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, got, err2, want, err)
		}
		for _, f := range []format.Format{Format, byRow} {
			if _, err := formattest.Read(f, data[:len(data)-prefixSize], 50, fields...); !errors.Is(err, errNoEnd) {
				t.Errorf("%s without its end: %v", name, err)
			}
			if _, err := formattest.Read(f, append(data, "and some text"...), 50, fields...); err == nil {
				t.Errorf("%s: text after its end is no error", name)
			}
		}
	}
}

// A store would miss an edit that changed a part's values and not its Content.
func TestContentCoversValues(t *testing.T) {
	for name, fields := range samples {
		data := sample(t, name)
		read := func() (values []formattest.Record, contents []string, err error) {
			result, err := formattest.Read(byRow, data, len(data), fields...)
			if err != nil {
				return nil, nil, err
			}
			layout, _ := byRow.Open(formattest.Input(data, fields...))
			for _, p := range layout.Parts {
				content, _ := io.ReadAll(p.Content())
				ends := p.(*part).body.Size() // which here are all of the body, and would hide a gap
				contents = append(contents, string(content[:int64(len(content))-ends]))
			}
			return result.Records, contents, nil
		}
		values, contents, err := read()
		changes := 0
		for at := 0; err == nil && at < len(data); {
			m, _ := cutMessage(data[at:])
			for i := at + int(m.bodyStart); i < at+int(m.size); i += 2 {
				data[i] ^= 1
				newValues, newContents, _ := read()
				data[i] ^= 1
				for row := range newValues {
					if !reflect.DeepEqual(newValues[row], values[row]) {
						if changes++; newContents[row] == contents[row] {
							t.Fatalf("%s: byte %d changes row %d, and not its content", name, i, row)
						}
					}
				}
			}
			at += int(m.size)
		}
		if err != nil || changes == 0 {
			t.Errorf("%s: %d changes, %v", name, changes, err)
		}
	}
}

func TestReplacedDictionariesAreReleased(t *testing.T) {
	data := sample(t, "deltas.arrow")
	in := formattest.Input(data, "label")
	in.Budget = memory.NewBudget(256<<10, 1)
	layout, err := Format.Open(in)
	for i := 0; err == nil && i < 2000; i++ { // no frame is parsed, as in another's shard
		_, _, err = layout.Framer.Frame(data, int64(i*len(data)), false)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestMessageLargerThanBudgetIsRefusedAtOnce(t *testing.T) {
	data := sample(t, "deltas.arrow")
	schema, _ := cutMessage(data)
	data = slices.Concat(data[:schema.size], []byte(marker+"\x00\x00\x00\x7f"))
	f := framer{stream: newStream(formattest.Input(data, "label"))}
	_, _, err := f.Frame(data, 0, false)
	if _, ok := errors.AsType[*memory.TooLargeError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestErrorComesAgain(t *testing.T) {
	data := slices.Concat(sample(t, "deltas.arrow"), sample(t, "talks.arrow"))
	f := framer{stream: newStream(formattest.Input(data, "label"))}
	n, _, first := f.Frame(data, 0, true)
	_, _, second := f.Frame(data[n:], int64(n), true)
	if _, ok := errors.AsType[format.Mismatch](first); !ok || second != first {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func TestSchemaThatSharesChildren(t *testing.T) {
	for width, want := range map[int]string{1: "levels deep", 2: "no tree"} {
		b := flatbuffers.NewBuilder(0)
		var children []flatbuffers.UOffsetT
		for range 1 + table.MaxDepth/(width*width) {
			vector := b.CreateVectorOfTables(children)
			b.StartObject(fieldChildren + 1)
			b.PrependByteSlot(fieldKind, structType, 0)
			b.PrependUOffsetTSlot(fieldChildren, vector, 0)
			children = slices.Repeat([]flatbuffers.UOffsetT{b.EndObject()}, width)
		}
		vector := b.CreateVectorOfTables(children)
		b.StartObject(schemaFields + 1)
		b.PrependUOffsetTSlot(schemaFields, vector, 0)
		b.Finish(b.EndObject())
		err := decode(append(b.FinishedBytes(), make([]byte, 4096)...), func(o object) error {
			_, err := readSchema(o, formattest.Input(nil, "a"))
			return err
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTextIsNoArrow(t *testing.T) {
	for _, text := range []string{"", "ARROW1 flew", "FEA1 is a gene", marker, marker + "\x10\x00\x00\x00 and then some more bytes"} {
		if isArrow([]byte(text)) {
			t.Errorf("%q is taken for Arrow", text)
		}
	}
}
