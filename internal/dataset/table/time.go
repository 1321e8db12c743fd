package table

import "time"

// ClockLayout is how every format spells a time of day.
const ClockLayout = "15:04:05.999999999"

// AppendTime appends a time as model.PlainDate spells it.
func AppendTime(dst []byte, t time.Time) []byte {
	dst = t.AppendFormat(dst, time.DateOnly)
	if hour, minute, second := t.Clock(); hour+minute+second+t.Nanosecond() > 0 {
		dst = t.AppendFormat(dst, " "+ClockLayout)
	}
	return dst
}
