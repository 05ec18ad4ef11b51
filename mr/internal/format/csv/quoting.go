package csv

import (
	"bytes"

	"example.com/wordcount/mr/internal/format"
)

// Corpora write TSV without quoting, but Excel and pandas quote the cells that
// hold a quote or a line end, and Excel those with a comma too. Where the head
// does not show which kind a file is, it is read without quoting, up to a cell
// that would make a difference.

var errMayBeQuoted = format.Mismatch("the quotes in this row may be text, or a spreadsheet's: " +
	"set Input.Format to tsv to keep them, or to csv to take them off")

// tabDialect returns the dialect of TSV that a head shows.
func tabDialect(in format.Input) *dialect {
	quoted, unquoted := newDialect('\t', true), newDialect('\t', false)
	s := scanner{dialect: quoted, kernel: in.Kernel, text: in.Head}
	showsQuoting := false
	for at := 0; at < len(in.Head); {
		end, _, sound := s.cell()
		cell := in.Head[at:end]
		inside, isQuoted := quoted.inside(cell)
		if at = end + 1; end == format.HeadSize && sound {
			break // the cell may go on
		} else if !sound || !isQuoted && bytes.Contains(cell, []byte(`"`)) {
			return unquoted
		}
		// With both a line end and a TAB inside, it may be two rows that each have one quote.
		showsQuoting = showsQuoting || bytes.Contains(inside, []byte(`""`)) || bytes.ContainsAny(inside, "\r\n") != bytes.ContainsAny(inside, "\t")
	}
	if showsQuoting {
		return quoted
	}
	unquoted.isUnsure = true
	return unquoted
}

// mayBeQuoted reports whether a row that was read without quoting holds what a spreadsheet's quoting leaves.
func mayBeQuoted(row []byte, isShort bool) bool {
	if !bytes.Contains(row, []byte(`"`)) {
		return false
	}
	for cell := range bytes.SplitSeq(row, []byte("\t")) {
		inside, opens := bytes.CutPrefix(cell, []byte(`"`))
		inside, closes := bytes.CutSuffix(inside, []byte(`"`))
		isDoubled := bytes.Count(inside, []byte(`"`)) == 2*bytes.Count(inside, []byte(`""`))
		if isDoubled && (opens && closes && bytes.ContainsAny(inside, `,"`) || opens != closes && isShort) {
			return true
		}
	}
	return false
}
