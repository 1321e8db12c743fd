package console_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
)

func TestAMendedFileIsAskedForAnew(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=die&panel=data")
	path := writeFile(t, "throws.csv", "Face\nseven\n")
	p.dropFiles("#learn", path)
	p.expect("#learn .problem", "seven")

	p.must(os.WriteFile(path, []byte("Face\n6\n"), 0o600))
	p.must(os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)))
	p.click("#learn .problem button:last-child")
	p.expect("#learn .problem", "Drop it here again")
	p.dropFiles("#learn", path)
	p.expect("#learn .receipt", "Learned 1 row")
}

func TestEveryDroppedFileIsDealtWithAndShowsItsOptions(t *testing.T) {
	p := newTab(t, servertest.Options{})
	held, release := p.delay("/samples")
	p.open("model=die&panel=data")
	p.click("#learn summary")
	p.fill("#learn [name=fade]", "0,5")
	p.fill("#learn [name=ignore]", "Weight, kg")
	p.click("#learn summary")
	const options = "Columns to ignore: Weight, kg; Fade older data by a factor: 0,5"
	p.expectAll("#learn summary mark", options)

	p.dropFiles("#learn", writeFile(t, "a.csv", "Face,\"Weight, kg\"\n1,3\n2,3\n"), writeFile(t, "b.doc", "Face\n1\n"))
	p.until("the first file", held)
	p.drop("#learn", "c.csv", "Face,\"Weight, kg\"\n3,3\n")
	p.expectAll("#learn .sent", "a.csv "+options, "b.doc "+options, "c.csv "+options)
	release()
	p.expect("#learn .problem", "b.doc")
	p.expect("#status", "17 rows") // (60 / 2 + 2) / 2 + 1
	p.expect("#learn .receipt", "Learned 1 row, as version 3. Ignored columns: Weight, kg.")
}

func TestPredictionsThatFailAreNoSuccess(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(bellModel)
	p.open("model=bell&panel=data")
	p.drop("#predict", "nights.csv", "Power,Bell\noff,rings\noff,rings\n")
	p.expect("#predict .problem", "2 of 2 rows could not be predicted")
	p.expectAll("#predict .receipt")
}

func TestRefusalsComeInThePagesWordsWithTheirRemedy(t *testing.T) {
	p := newTab(t, servertest.Options{})
	expectPlain := func(form, text string) {
		t.Helper()
		p.expect(form+" .problem", text)
		if got := p.texts(form + " .problem span")[0]; strings.Contains(got, "=") || strings.Contains(got, "pass ") {
			t.Errorf("the message is %q", got)
		}
	}
	p.open("view=new")
	p.drop("#discover", "poll.csv", "Vote,Town\nYes,K\xf6ln\nYES,Bonn\nno,Bonn\n")
	expectPlain("#discover", "not UTF-8")
	p.click("#discover .remedy")
	expectPlain("#discover", "differ only in letter case")
	p.click("#discover .remedy")
	p.expect(".columns", "2 states: Bonn, Köln")

	p.open("model=die&panel=data")
	p.drop("#learn", "typo.csv", "Fcae\n1\n")
	expectPlain("#learn", `Skip "Fcae"`)
}
