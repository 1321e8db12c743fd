package servertest

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
)

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// PeakMegabytes returns the most memory that the server has had resident, or 0 except on Linux.
func (s *Server) PeakMegabytes() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process().Pid))
	match := peakResident.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes * 1024 / 1e6
}
