package sniff

import (
	"bytes"
	"iter"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// convert is the verdict on a format that command turns into text.
func convert(what, command string) Verdict {
	return Verdict{Unreadable, what, "read it through a program with Input.Pre, such as '" + command + "'"}
}

// export is the verdict on a format for which no one command will do.
func export(what string) Verdict {
	return Verdict{Unreadable, what, "export its text, or name a program that prints it in Input.Pre"}
}

func noText(what string) Verdict {
	return Verdict{NoText, what, "set Input.Text to count its bytes all the same"}
}

// printableFormat knows the formats that may look like text throughout.
func printableFormat(head []byte) (Verdict, bool) {
	const lfsLimit, pdfVersionEnd = 1024, len("%PDF-1.7")
	switch {
	case hasPrefix(head, "version https://git-lfs.github.com/spec/") && len(head) < lfsLimit && bytes.Contains(head, []byte("\noid ")):
		return Verdict{Unreadable, "a Git LFS pointer", "fetch the file itself with 'git lfs pull'"}, true
	case hasPrefix(head, "%PDF-") && len(head) > pdfVersionEnd && strings.IndexByte("\r\n", head[pdfVersionEnd]) >= 0:
		return byMediaType("application/pdf"), true
	case hasPrefix(head, "Obj\x01") && bytes.Contains(head, []byte("avro.")):
		return convert("an Avro file", "avro-tools tojson -"), true
	}
	return Verdict{}, false
}

// binaryFormat names content that is not text, if its signature is known.
func binaryFormat(head []byte) Verdict {
	switch { // the library has no signature for these
	case hasPrefix(head, "\x1f\x9d"):
		return convert("a file packed by compress (.Z)", "gzip -dc")
	case hasPrefix(head, "\x89LZO\x00"):
		return convert("an lzo file", "lzop -dc")
	case hasPrefix(head, "ORC"):
		return export("an ORC file")
	case hasPrefix(head, "SEQ\x06"):
		return convert("a Hadoop sequence file", `hadoop fs -text "$WORDCOUNT_FILE"`)
	case hasPrefix(head, "PARE"):
		return export("an encrypted Parquet file")
	case hasPrefix(head, "\x00\x01\x00\x00") && hasPrefix(head[min(len(head), 12):], "FFTM"): // FontForge's first table
		return noText("a font")
	}
	for kind := mimetype.Detect(head); kind != nil; kind = kind.Parent() {
		if verdict := byMediaType(kind.String()); verdict.Class != Text {
			return verdict
		}
	}
	return Verdict{}
}

func byMediaType(mediaType string) Verdict {
	family, subtype, _ := strings.Cut(mediaType, "/")
	switch subtype {
	case "x-7z-compressed":
		return convert("a 7z archive", `7z x -so "$WORDCOUNT_FILE"`)
	case "vnd.rar":
		return convert("a rar archive", `unrar p -inul "$WORDCOUNT_FILE"`)
	case "x-cpio", "x-xar", "vnd.ms-cab-compressed", "x-rpm", "vnd.debian.binary-package":
		return convert("an archive of a kind that is not read", `bsdtar -xOf "$WORDCOUNT_FILE"`)
	case "lzip":
		return convert("an lzip file", "lzip -dc")
	case "zlib":
		return Verdict{Unreadable, "zlib data", "give it a name that ends in .deflate, or decode it in Input.Pre, as 'pigz -dz' does"}
	case "pdf":
		return convert("a PDF document", "pdftotext - -")
	case "vnd.djvu":
		return convert("a DjVu document", `djvutxt "$WORDCOUNT_FILE"`)
	case "vnd.openxmlformats-officedocument.wordprocessingml.document":
		return convert("a Word document", "pandoc -f docx -t plain")
	case "vnd.oasis.opendocument.text":
		return convert("an OpenDocument text", "pandoc -f odt -t plain")
	case "epub+zip":
		return convert("an EPUB book", "pandoc -f epub -t plain")
	case "x-mobipocket-ebook", "x-ms-reader", "vnd.ms-htmlhelp":
		return export("an electronic book")
	case "x-ole-storage", "onenote", "vnd.wordperfect", "vnd.sun.xml.calc", "vnd.ms-visio.drawing.main+xml":
		return export("an office document")
	case "vnd.sqlite3":
		return convert("an SQLite database", `sqlite3 "$WORDCOUNT_FILE" "select text from docs"`)
	case "x-msaccess":
		return export("an Access database")
	case "x-elf", "vnd.microsoft.portable-executable", "x-mach-binary", "x-java-applet", "wasm", "x-bytecode.python", "x-archive":
		return noText("a program")
	case "vnd.ms-fontobject":
		family = "font"
	case "ogg":
		family = "audio"
	case "vnd.rn-realmedia-vbr", "x-shockwave-flash":
		family = "video"
	}
	switch {
	case strings.HasPrefix(subtype, "vnd.openxmlformats-officedocument."), strings.HasPrefix(subtype, "vnd.oasis.opendocument."):
		return export("an office document")
	case family == "image":
		return noText("an image")
	case family == "audio":
		return noText("a sound file")
	case family == "video", family == "font":
		return noText("a " + family)
	}
	return Verdict{}
}

// ZipIsDocument reports whether the members of a zip archive make it an office
// document. The head cannot always tell, since writers order them as they like.
func ZipIsDocument(names iter.Seq[string]) (Verdict, bool) {
	var hasTypes bool
	var verdict Verdict
	for name := range names {
		switch name {
		case "[Content_Types].xml":
			hasTypes = true
		case "word/document.xml":
			verdict = byMediaType("application/vnd.openxmlformats-officedocument.wordprocessingml.document")
		case "xl/workbook.xml", "xl/workbook.bin", "ppt/presentation.xml", "visio/document.xml":
			verdict = export("an office document")
		}
		if hasTypes && verdict.Class != Text {
			return verdict, true
		}
	}
	return Verdict{}, false
}
