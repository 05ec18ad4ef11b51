// Package zh has the words of Chinese, for [tokens.NewDictionary]. It adds about
// 9 MB to a program's file, which is not read until the words are.
//
// They are the lists of github.com/go-ego/gse, which derive from jieba's.
package zh

import (
	_ "unsafe" // for linkname

	_ "github.com/go-ego/gse" // holds the lists

	"example.com/wordcount/mr/tokens"
)

// gse embeds its lists without exporting them, and its own loader takes more
// memory than the smallest budget. A test fails if a new version renames them.
var (
	//go:linkname simplified github.com/go-ego/gse.zhS
	simplified string
	//go:linkname traditional github.com/go-ego/gse.zhT
	traditional string
)

// Source returns the words in simplified characters, with the traditional ones as variants.
func Source() tokens.DictionarySource {
	return tokens.DictionarySource{Words: simplified, Variants: traditional}
}
