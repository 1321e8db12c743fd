package netfile

import (
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const xmlbifTable = "<TABLE>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.55 0.45 0.65 0.35</TABLE>"

const sampleXMLBIF = `<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>small</NAME><PROPERTY>remark</PROPERTY>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>a0</OUTCOME><OUTCOME>a1</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>b0</OUTCOME><OUTCOME>b1</OUTCOME><OUTCOME>b2</OUTCOME></VARIABLE>
<VARIABLE><NAME>C</NAME><OUTCOME>c0</OUTCOME><OUTCOME>c1</OUTCOME></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>B</GIVEN><GIVEN>A</GIVEN>
` + xmlbifTable + `</DEFINITION>
</NETWORK></BIF>
`

func TestXMLBIFDialects(t *testing.T) {
	old := strings.NewReplacer("?xml version", "?XML VERSION", "OUTCOME", "VALUE", "DEFINITION", "PROBABILITY",
		"<VARIABLE>", "<VARIABLE><TYPE>discrete</TYPE>").Replace(sampleXMLBIF)
	wantSample(t, "xmlbif", map[string]string{
		"old, child slowest": edit(old, xmlbifTable, "<TABLE>0.1 0.2 0.3 0.4 0.55 0.65 0.9 0.8 0.7 0.6 0.45 0.35</TABLE>"),
		"DTD and namespace": edit(sampleXMLBIF, "<BIF ",
			`<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]><BIF xmlns="urn:example" `),
		"split text": edit(sampleXMLBIF, "0.25 0.75", "\n0.25<!-- x --> <![CDATA[0.75]]>\n", "<FOR>B", "<FOR>\n B "),
		"lower case": strings.ToLower(sampleXMLBIF),
	})
	c := read(t, "xmlbif", edit(old, xmlbifTable,
		"<ENTRY><VALUE>b0</VALUE><VALUE>a1</VALUE><TABLE>1 0</TABLE></ENTRY><DEFAULT><TABLE>0 1</TABLE></DEFAULT>"))[2]
	wantTable(t, c, 0, 1, 1, 0, 0, 1, 0, 1, 0, 1, 0, 1)
}

func TestXMLBIFRefusals(t *testing.T) {
	wantRefusals(t, "xmlbif", []refusal{
		{edit(sampleXMLBIF, "0.25 0.75", "0,25 0,75"), model.Malformed, 6, `"0,25"`},
		{edit(sampleXMLBIF, "0.25 0.75", "0.25 0.75 0"), model.Invalid, 6, "more than the 2"},
		{edit(sampleXMLBIF, "</NETWORK>", "</NETWORK><NETWORK/>"), model.Malformed, 10, "second NETWORK"},
		{sampleXDSL, model.Malformed, 2, "<BIF>"},
	})
}
