package bench

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output"
)

// saveAs writes one file, whose name may say what its format is.
func saveAs(b *testing.B, name string, content []byte) []input.Source {
	path := filepath.Join(b.TempDir(), name)
	must(b, os.WriteFile(path, content, 0o666))
	return input.Paths(path)
}

// BenchmarkRecords counts one file of the same documents in each text format.
// x-jsonl is its time over that of JSON Lines.
func BenchmarkRecords(b *testing.B) {
	text := newSample(corpus.English, 32, 1)
	var inLines time.Duration
	for _, f := range []struct {
		name  string
		write func(w *bytes.Buffer, documents []corpus.Document) error
	}{
		{"jsonl", func(w *bytes.Buffer, d []corpus.Document) error { return corpus.WriteJSONLines(w, slices.Values(d)) }},
		{"json", writeIndentedArray}, {"csv", writeCSV}, {"tsv", writeTSV}, {"wet", writeWET},
	} {
		b.Run(f.name, func(b *testing.B) {
			var file bytes.Buffer
			must(b, f.write(&file, slices.Collect(corpus.Documents(text().text, linesPerDocument))))
			job := mr.Job{Sources: saveAs(b, "documents."+f.name, file.Bytes()), Input: input.Options{Field: "text"}}
			if each := (trial{job: job, sample: text(), keys: answer.Fields}).run(b); f.name == "jsonl" {
				inLines = each
			} else if inLines > 0 {
				b.ReportMetric(float64(each)/float64(inLines), "x-jsonl")
			}
		})
	}
}

func writeIndentedArray(w *bytes.Buffer, documents []corpus.Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(documents)
}

func writeCSV(w *bytes.Buffer, documents []corpus.Document) error {
	rows := [][]string{{"id", "text", "url"}}
	for _, d := range documents {
		rows = append(rows, []string{strconv.Itoa(d.ID), d.Text, d.URL})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func writeTSV(w *bytes.Buffer, documents []corpus.Document) error {
	inOneCell := strings.NewReplacer("\t", " ", "\r", " ", "\n", " ")
	w.WriteString("id\ttext\turl\n")
	for _, d := range documents {
		fmt.Fprintf(w, "%d\t%s\t%s\n", d.ID, inOneCell.Replace(d.Text), d.URL)
	}
	return nil
}

func writeWET(w *bytes.Buffer, documents []corpus.Document) error {
	for _, d := range documents {
		fmt.Fprintf(w, "WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: %s\r\nWARC-Date: 2026-01-01T00:00:00Z\r\n"+
			"WARC-Record-ID: <urn:entry:%d>\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n", d.URL, d.ID, len(d.Text), d.Text)
	}
	return nil
}

// BenchmarkCounts reads an output of each format back. Its bytes are those of the counted text.
func BenchmarkCounts(b *testing.B) {
	text := newSample(corpus.English, 32, 1)
	for _, f := range []output.Format{output.TSV, output.Space, output.Uniq, output.CSV, output.JSONL, output.Parquet} {
		b.Run(string(f), func(b *testing.B) {
			t := text().trial(b)
			result, err := t.job.Run(b.Context())
			must(b, err)
			var file bytes.Buffer
			_, err = output.Write(b.Context(), &file, result, output.Options{Format: f})
			must(b, err)
			must(b, result.Close())
			t.job = mr.Job{Sources: saveAs(b, "counts."+string(f), file.Bytes()), Input: input.Options{Counts: true}}
			if f == output.Space || f == output.Uniq {
				t.job.Input.Format = string(f)
			}
			t.run(b)
		})
	}
}
