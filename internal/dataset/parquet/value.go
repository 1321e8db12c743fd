package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// formatter appends a value, given as the bytes of its physical type, as it would stand in CSV.
type formatter func(dst, value []byte) []byte

// formatterOf returns nil for a type that has no formatter.
func formatterOf(element *format.SchemaElement, pandasType string) formatter {
	physical := element.Type.V
	if frequency, isPeriod := strings.CutPrefix(pandasType, "period["); isPeriod && physical == format.Int64 {
		return periodFormatter(strings.TrimSuffix(frequency, "]"))
	}
	switch logical := logicalType(element).Value.(type) {
	case *format.DecimalType:
		return decimalFormatter(physical, int(logical.Scale))
	case *format.DateType:
		return periodFormatter("D")
	case *format.TimestampType:
		return timeFormatter(logical.Unit, appendTimestamp)
	case *format.TimeType:
		return timeFormatter(logical.Unit, appendClock)
	case *format.UUIDType:
		return func(dst, b []byte) []byte {
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *format.Float16Type:
		return appendFloat16
	case *format.IntType:
		if !logical.IsSigned {
			return func(dst, value []byte) []byte { return strconv.AppendUint(dst, unsigned(value), 10) }
		}
	}
	return physicalFormatters[physical]
}

// logicalType translates the converted types of older writers, where they change how a value reads.
func logicalType(element *format.SchemaElement) format.LogicalType {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	return map[deprecated.ConvertedType]format.LogicalType{
		deprecated.Decimal:         {Value: &format.DecimalType{Scale: element.Scale.V}},
		deprecated.Date:            {Value: &format.DateType{}},
		deprecated.TimeMillis:      {Value: &format.TimeType{Unit: millis}},
		deprecated.TimeMicros:      {Value: &format.TimeType{Unit: micros}},
		deprecated.TimestampMillis: {Value: &format.TimestampType{Unit: millis}},
		deprecated.TimestampMicros: {Value: &format.TimestampType{Unit: micros}},
		deprecated.Uint32:          {Value: &format.IntType{}},
		deprecated.Uint64:          {Value: &format.IntType{}},
	}[element.ConvertedType.V]
}

var physicalFormatters = map[format.Type]formatter{
	format.Boolean:   func(dst, value []byte) []byte { return strconv.AppendBool(dst, value[0] != 0) },
	format.Int32:     appendInteger,
	format.Int64:     appendInteger,
	format.Int96:     appendInt96,
	format.ByteArray: func(dst, value []byte) []byte { return append(dst, value...) },
	format.Float: func(dst, value []byte) []byte {
		return appendFloat(dst, float64(math.Float32frombits(uint32(unsigned(value)))), 32)
	},
	format.Double: func(dst, value []byte) []byte { return appendFloat(dst, math.Float64frombits(unsigned(value)), 64) },
}

// unsigned reads 4 or 8 bytes as the library leaves them.
func unsigned(value []byte) uint64 {
	if len(value) == 4 {
		return uint64(binary.NativeEndian.Uint32(value))
	}
	return binary.NativeEndian.Uint64(value)
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(unsigned(value)))
	}
	return int64(unsigned(value))
}

func appendInteger(dst, value []byte) []byte { return strconv.AppendInt(dst, signed(value), 10) }

// appendFloat writes nothing for NaN, which is how pandas marks a gap among numbers.
func appendFloat(dst []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return dst
	case math.IsInf(x, 0):
		return strconv.AppendFloat(dst, x, 'g', -1, bits)
	}
	return jsontext.AppendFloat(dst, x, bits)
}

// appendFloat16 writes the fewest digits that tell a half-precision number from its neighbours.
func appendFloat16(dst, value []byte) []byte {
	bits := binary.LittleEndian.Uint16(value)
	exponent, mantissa := int(bits>>10&31), float64(bits&1023)
	sign := 1 - 2*float64(bits>>15)
	switch {
	case exponent == 31 && mantissa > 0:
		return appendFloat(dst, math.NaN(), 64)
	case exponent == 31:
		return appendFloat(dst, math.Inf(int(sign)), 64)
	case exponent > 0:
		mantissa += 1024
	}
	step := math.Ldexp(1, max(exponent, 1)-25)
	x, below := mantissa*step, step/2
	if mantissa == 1024 && exponent > 1 { // the numbers below a power of two lie closer
		below /= 2
	}
	for digits := 1; ; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
		if x-below < short && short < x+step/2 {
			return appendFloat(dst, sign*short, 64)
		}
	}
}

func decimalFormatter(physical format.Type, scale int) formatter {
	const mostDigits = 100 // beyond what any writer supports
	if scale < 0 || scale > mostDigits {
		return nil
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(dst, value []byte) []byte {
		unscaled := new(big.Int)
		switch {
		case physical == format.Int32 || physical == format.Int64:
			unscaled.SetInt64(signed(value))
		case len(value) > mostDigits:
			return append(dst, "Inf"...)
		default: // big-endian two's complement
			unscaled.SetBytes(value)
			if len(value) > 0 && value[0] >= 0x80 {
				unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
			}
		}
		return append(dst, new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)...)
	}
}
