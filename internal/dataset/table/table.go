// Package table is what the formats of rows share with those who read and write them.
package table
