package mr

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/format/arrow"
	"example.com/wordcount/mr/internal/format/counts"
	"example.com/wordcount/mr/internal/format/csv"
	"example.com/wordcount/mr/internal/format/json"
	"example.com/wordcount/mr/internal/format/parquet"
	"example.com/wordcount/mr/internal/format/warc"
	"example.com/wordcount/mr/internal/source"
)

// formatsFor is the table of formats. The first serves what no other knows by its content or its name.
func formatsFor(o input.Options, c *counts.Reader) formatTable {
	if o.Counts {
		tsv, space, uniq := c.Lines()
		return formatTable{tsv, space, uniq, c.Of(json.Format), c.Of(csv.Format), c.Of(parquet.Format), c.Of(arrow.Format)}
	}
	return formatTable{json.Format, csv.Format, csv.TSV, csv.SavedTSV, warc.Format, parquet.Format, arrow.Format}
}

type formatTable []format.Format

func (table formatTable) find(matches func(*format.Format) bool) *format.Format {
	for i := range table {
		if matches(&table[i]) {
			return &table[i]
		}
	}
	return nil
}

func (table formatTable) bySignature(head []byte) *format.Format {
	return table.find(func(f *format.Format) bool { return f.Signature != nil && f.Signature(head) })
}

func (table formatTable) byName(name string) *format.Format {
	return table.find(func(f *format.Format) bool { return f.Signature == nil && f.Name == name })
}

func validateFormat(o input.Options) error {
	table := formatsFor(o, new(counts.Reader))
	if o.Format == "" || table.byName(o.Format) != nil {
		return nil
	}
	var names []string
	for _, f := range table {
		if f.Signature == nil && !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return fmt.Errorf("Input.Format %q: here it must be one of %s", o.Format, strings.Join(names, ", "))
}

// chooseFormat returns the format of a source, or nil for plain text.
func (p *mapPhase) chooseFormat(s *source.Source) *format.Format {
	o := &p.job.Input
	wantsRecords := o.Counts || o.Field != "" || len(o.Fields) > 0
	if f := p.formats.bySignature(s.Head()); f != nil && (wantsRecords || !o.Text) {
		return f
	}
	suffix := strings.ToLower(path.Ext(s.Path))
	switch {
	case !wantsRecords:
		if (suffix == ".jsonl" || suffix == ".ndjson") && p.hasDefaultTokens && !o.Text {
			p.set.Notes.RecordsAsText.Add(s.Name)
		}
		return nil
	case o.Format != "":
		return p.formats.byName(o.Format)
	}
	if f := p.formats.find(func(f *format.Format) bool { return f.Signature == nil && slices.Contains(f.Suffixes, suffix) }); f != nil {
		return f
	}
	return &p.formats[0]
}
