package netfile

import (
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/testkit"
)

func TestRemarksAreReadWhereEachProgramPutsThem(t *testing.T) {
	for format, text := range map[string]string{
		"xdsl": `<smile id="n"><nodes><decision id="A"><state id="a"/></decision><decision id="B"><state id="b"/></decision>
			</nodes><extensions><genie name="n"><comment>Net</comment><submodel id="S"><comment>Inner</comment>
			<node id="A"><name>First</name><position>0 10 20 30</position><comment>One\nTwo</comment></node></submodel>
			<node id="B"><name>B</name><position>20 80 40 100</position></node></genie></extensions></smile>`,
		"net": `net { HR_Desc = "Net"; }
			decision A { states = ("a"); label = "First"; position = (10 90); HR_Desc = "One\nTwo"; }
			decision B { states = ("b"); label = ""; position = (30 20); }`,
		"dne": `bnet n { comment = "Net"; visual V1 { center = (1, 1); };
			node A { states = (a); title = "First"; comment = "One\nTwo";
				visual V1 { size = (5, 5); center = (10, 20); }; visual V2 { center = (0, 0); }; };
			node B { states = (b); visual V1 { center = (30, 90); link 1 { path = ((1, 2), (3, 4)); }; }; }; };`,
	} {
		got, err := Read(format, []byte(text), testOptions)
		testkit.Must(t, err)
		a, b := got.Nodes[0], got.Nodes[1]
		wantList(t, []string{got.Title, got.Description, a.Title, a.Description, b.Title}, "", "Net", "First", "One\nTwo", "")
		wantList(t, slices.Concat(a.Position, b.Position), 10, 20, 30, 90)
	}
}

func TestNoRemarkMakesAFileInvalid(t *testing.T) {
	node := read(t, "net", "node A { states = (a); label = \"caf\xe9\"; position = (x 1); position = (); "+
		"} potential (A) {}")[0]
	if node.Title != "caf\uFFFD" || node.Position != nil {
		t.Errorf("got %+v", node)
	}
}
