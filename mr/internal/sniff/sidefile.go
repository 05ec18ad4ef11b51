package sniff

import (
	"bytes"
	"path"
	"path/filepath"
	"strings"
)

// IsSideFile reports whether the last element of name is that of a README, a
// licence, a list of checksums or the description of a data set. A name that
// records might have as well, such as license.csv, is not.
func IsSideFile(name string, head []byte) bool {
	name = strings.ToLower(filepath.Base(name))
	switch name {
	case "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dataset-metadata.json", "datapackage.json", "croissant.json":
		return true
	case "state.json": // which Hugging Face's save_to_disk writes, and anyone else might
		return bytes.Contains(head, []byte(`"_data_files"`))
	}
	suffix := path.Ext(name)
	stem := strings.TrimSuffix(name, suffix)
	switch suffix {
	case ".md5", ".sha1", ".sha256", ".sha512", ".md5sum", ".sha1sum", ".sha256sum", ".sha512sum":
		return true
	case ".md", ".markdown", ".rst", ".html", ".pdf", ".cff", ".bib":
		// No records have these suffixes, so README.zh.md and LICENSE-MIT.md are safe too.
		if end := strings.IndexAny(stem, ".-_"); end >= 0 {
			stem = stem[:end]
		}
	case "", ".txt":
	default:
		return false
	}
	switch stem {
	case "readme", "license", "licence", "license-mit", "license-apache", "copying", "copyright", "notice", "citation", "changelog", "datasheet",
		"checksum", "checksums", "md5sum", "md5sums", "sha1sum", "sha1sums", "sha256sum", "sha256sums", "sha512sum", "sha512sums":
		return true
	}
	return false
}
