// Package netfile reads and writes the network files of other programs.
//
// A reader first collects a file's nodes and arrows in a draft. Only when that
// graph has passed the limits does it go back to read the tables.
package netfile

import (
	"io"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// Options says how to read a file.
type Options struct {
	Charset      string // of the Content-Type, or ""
	IgnoreTables bool   // keep only nodes, states and arrows
	Limits       model.Limits
	// BeforeTables, unless nil, may refuse a network before the memory of its tables is taken.
	BeforeTables func(*model.Network) error
	// Yield, unless nil, is called every few thousand tokens. Its error ends the reading.
	Yield func() error
}

type format struct {
	name, mediaType string
	read            func(*draft) // nil for a format that is only written
	write           export.Format
}

const (
	plainText = "text/plain; charset=utf-8"
	xmlText   = "application/xml"
)

var formats = []format{
	{"bif", plainText, readBIF, export.BIF},
	{"xmlbif", xmlText, readXMLBIF, export.XMLBIF},
	{"xdsl", xmlText, readXDSL, export.XDSL},
	{"net", plainText, readNET, export.NET},
	{"dne", plainText, readDNE, export.DNE},
	{"dsc", plainText, readDSC, export.DSC},
	{"uai", plainText, readUAI, export.UAI},
	{"dot", "text/vnd.graphviz; charset=utf-8", nil, export.DOT},
}

func formatNamed(name string) format {
	if i := slices.IndexFunc(formats, func(f format) bool { return f.name == name }); i >= 0 {
		return formats[i]
	}
	return format{}
}

// ReadFormats returns the formats that Read takes.
func ReadFormats() []string {
	return slices.DeleteFunc(WriteFormats(), func(name string) bool { return formatNamed(name).read == nil })
}

// WriteFormats returns the formats that Write takes.
func WriteFormats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// MediaType returns the Content-Type of a format's files, or "" if there is no such format.
func MediaType(format string) string { return formatNamed(format).mediaType }

// Extension returns what follows the dot in the names of a format's files, or "" if there is no such format.
func Extension(format string) string { return formatNamed(format).name }

// Read returns the network in a file, ready for model.Compile. It keeps nothing
// of data. Its own errors are *model.Error, with the line where there is one.
func Read(format string, data []byte, options Options) (model.Definition, error) {
	f := formatNamed(format)
	if f.read == nil {
		return model.Definition{}, unknownFormat(format, ReadFormats())
	}
	if f.mediaType == xmlText && options.Charset == "" {
		options.Charset = scan.DeclaredEncoding(data)
	}
	text, err := scan.Decode(data, options.Charset)
	if err != nil {
		return model.Definition{}, err
	}
	d := &draft{Source: scan.Source{Text: text, Yield: options.Yield}, options: options, byName: map[string]*draftNode{}}
	d.exported = strings.Contains(text[:min(len(text), 200)], export.Signature)
	f.read(d)
	definition, err := d.assemble()
	if d.Stopped != nil {
		return model.Definition{}, d.Stopped
	}
	return definition, err
}

// CheckWritable refuses an unknown format, and one that cannot hold the network.
func CheckWritable(format string, network *model.Network) error {
	f := formatNamed(format)
	switch {
	case f.name == "":
		return unknownFormat(format, WriteFormats())
	case network.Dynamics != nil && !f.write.Dynamic:
		return model.Errorf(model.Invalid,
			"%s cannot hold a dynamic model; export it as xdsl, dot or json, or unroll it first", format)
	case len(network.Decisions)+len(network.Utilities) > 0 && !f.write.Diagrams:
		return model.Errorf(model.Invalid,
			"%s cannot hold decisions or utility nodes; export the model as xdsl, net, dne, xmlbif, dot or json", format)
	}
	return nil
}

// Write writes a model. What CheckWritable refuses is refused before anything is written.
func Write(w io.Writer, format string, m export.Model) error {
	if err := CheckWritable(format, m.Spec.Network); err != nil {
		return err
	}
	return formatNamed(format).write.Write(w, m)
}

func unknownFormat(format string, known []string) error {
	return model.Errorf(model.Invalid, "the format %s is not one of %s", model.Quote(format), strings.Join(known, ", "))
}
