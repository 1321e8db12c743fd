package parquet

import (
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

func appendTimestamp(dst []byte, t time.Time) []byte { return table.AppendTime(dst, t.UTC()) }

func appendClock(dst []byte, t time.Time) []byte { return t.UTC().AppendFormat(dst, table.ClockLayout) }

func timeFormatter(unit format.TimeUnit, write func([]byte, time.Time) []byte) formatter {
	instant := func(count int64) time.Time { return time.Unix(0, count) }
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		instant = time.UnixMilli
	case *format.MicroSeconds:
		instant = time.UnixMicro
	}
	return func(dst, value []byte) []byte { return write(dst, instant(signed(value))) }
}

// appendInt96 writes the timestamp of Impala, Hive and Spark: nanoseconds into a Julian day, and that day.
func appendInt96(dst, value []byte) []byte {
	const julianEpoch = 2440588
	days := signed(value[8:]) - julianEpoch
	return appendTimestamp(dst, time.Unix(days*24*60*60, signed(value[:8])))
}

// periodFormatter writes a count of periods since 1970 as pandas prints it. It returns nil for a rare frequency.
func periodFormatter(frequency string) formatter {
	unit, anchor, _ := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	epoch := time.Unix(0, 0).UTC()
	seconds := func(each int64, layout string) formatter {
		return func(dst, value []byte) []byte {
			return time.Unix(each*signed(value), 0).UTC().AppendFormat(dst, layout)
		}
	}
	switch unit {
	case "A", "Y":
		return func(dst, value []byte) []byte { return fmt.Append(dst, 1970+signed(value)) }
	case "Q":
		return func(dst, value []byte) []byte {
			return fmt.Appendf(dst, "%dQ%d", 1970+signed(value)>>2, 1+signed(value)&3)
		}
	case "M":
		return func(dst, value []byte) []byte {
			return epoch.AddDate(0, int(signed(value)), 0).AppendFormat(dst, "2006-01")
		}
	case "W": // of those that end on a Sunday, the one with 1 January 1970 is number 1
		lastDay := strings.Index("SUN MON TUE WED THU FRI SAT", anchor) / 4
		return func(dst, value []byte) []byte {
			end := epoch.AddDate(0, 0, 7*int(signed(value))-4+lastDay)
			return fmt.Append(dst, end.AddDate(0, 0, -6).Format(time.DateOnly), "/", end.Format(time.DateOnly))
		}
	case "D":
		return seconds(24*60*60, time.DateOnly)
	case "H", "h":
		return seconds(60*60, "2006-01-02 15:04")
	case "T", "min":
		return seconds(60, "2006-01-02 15:04")
	case "S", "s":
		return seconds(1, time.DateTime)
	}
	return nil
}
