package api

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

type loggedStep struct {
	ID    int64  `parquet:"id,dict"`
	Part  string `parquet:"Part,optional,dict"`
	Noise string `parquet:"Noise,optional"`
}

// stepsInEachFormat returns bodies by Content-Type. Without ids, a step that shows nothing is an empty row.
func stepsInEachFormat(t *testing.T, steps []loggedStep, ids bool) map[string]string {
	var file bytes.Buffer
	testkit.Must(t, parquet.Write(&file, steps, parquet.MaxRowsPerRowGroup(25)))
	book, text := excelize.NewFile(), "Part,Noise,id\n"
	testkit.Must(t, book.SetSheetRow("Sheet1", "A1", &[]string{"Part", "Noise", "id"}))
	for i, step := range steps {
		cells := []any{step.Part, step.Noise, ""}
		if ids {
			cells[2] = step.ID
		}
		text += fmt.Sprintf("%v,%v,%v\n", cells...)
		for column, cell := range cells {
			if cell != "" {
				testkit.Must(t, book.SetCellValue("Sheet1", fmt.Sprintf("%c%d", 'A'+column, i+2), cell))
			}
		}
	}
	sheet, err := book.WriteToBuffer()
	testkit.Must(t, err)
	return map[string]string{
		mediaCSV:                         text,
		"application/vnd.apache.parquet": file.String(),
		"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": sheet.String(),
	}
}

func TestStepsGetTheSameAnswersInEveryFormat(t *testing.T) {
	random, steps := nettest.Random(1), make([]loggedStep, 80)
	for i := range steps {
		part, noise := []string{"", "sound"}[random.IntN(2)], []string{"", "low", "high"}[random.IntN(3)]
		steps[i] = loggedStep{int64(1 + random.IntN(3)), part, noise}
	}
	steps[len(steps)-1].Noise = "low" // a sheet ends with its last cell
	for _, params := range []string{"sequence=id", "ignore=id"} {
		answers := map[string]string{}
		for media, body := range stepsInEachFormat(t, steps, params == "sequence=id") {
			s := newSite(t).withMachine()
			for _, route := range []string{
				"predict?target=Noise&", "predict?smooth=true&", "impute?", "score?", "forecast?steps=2&",
			} {
				answer := s.ok("POST "+machine+"/"+route+params, body, "Content-Type", media, "Accept", mediaCSV)
				answers[media] += string(answer.body)
			}
			for _, route := range []string{"evaluate?target=Noise&", "samples?"} {
				answers[media] += string(s.ok("POST "+machine+"/"+route+params, body, "Content-Type", media).body)
			}
			answers[media] += string(s.ok("GET "+machine+"/tables", "").body)
			s.expectRows(machine, 6+80)
		}
		for media, answer := range answers {
			if answer != answers[mediaCSV] {
				t.Errorf("%s with %s gives\n%s\nbut CSV gives\n%s", media, params, answer, answers[mediaCSV])
			}
		}
	}
}
