package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// BenchmarkTarget finds and cross-validates the model for a column of 50, half of them measurements.
func BenchmarkTarget(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 1_000_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			server := startWith(b, newFile(b), small(b))
			search := postCSV("/v1/structures?name=other&replace=true&target=Y", mixedTable(rows, 49))
			for b.Loop() {
				search.send(b, server.URL)
			}
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}

// mixedTable has columns that measure five causes, some of which tell of Y.
func mixedTable(rows, columns int) (body []byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for column := range columns {
		body = fmt.Appendf(body, "X%d,", column)
	}
	body = append(body, "Y\n"...)
	for range rows {
		var causes [5]float64
		for i := range causes {
			causes[i] = random.NormFloat64()
		}
		for column := range columns {
			measured := causes[column%len(causes)] + random.NormFloat64()
			if column%2 == 0 {
				body = strconv.AppendFloat(body, 100*measured, 'f', 2, 64)
			} else {
				body = append(body, 'a'+byte(min(7, max(0, measured+4))))
			}
			body = append(body, ',')
		}
		chance := 1 / (1 + math.Exp(causes[0]-causes[1]+causes[2]/2))
		body = strconv.AppendBool(body, random.Float64() < chance)
		body = append(body, '\n')
	}
	return body
}
