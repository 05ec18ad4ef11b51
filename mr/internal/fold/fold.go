// Package fold implements Unicode's NFKC_Casefold, with ’ as '.
//
// The standard defines it as a mapping of each character, followed by NFC.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// String returns the folded form of text.
func String(text string) string {
	var mapped strings.Builder
	for _, r := range text {
		mapped.WriteString(Rune(r))
	}
	return norm.NFC.String(mapped.String())
}

// Rune returns what r becomes before the final NFC, which may be nothing.
func Rune(r rune) string {
	switch {
	case r == '’':
		return "'"
	case r <= unicode.MaxASCII:
		return string(unicode.ToLower(r))
	case unicode.Is(unicode.Cherokee, r):
		// Cherokee alone folds to its capitals. Package cases swaps its two cases instead.
		return string(unicode.ToUpper(r))
	}
	// Each step can undo the work of another, so they repeat until nothing changes.
	for text := string(r); ; {
		next := norm.NFKC.String(cases.Fold().String(strings.Map(dropIgnorable, text)))
		if next == text {
			return text
		}
		text = next
	}
}

// dropIgnorable derives Default_Ignorable_Code_Point as DerivedCoreProperties.txt does.
func dropIgnorable(r rune) rune {
	isVisible := 0xfff9 <= r && r <= 0xfffb || 0x13430 <= r && r <= 0x13440 || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	if !isVisible && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}
