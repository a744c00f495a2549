package staging

import "syscall"

const receiptName = "user.tracecvt.shards"

func setReceipt(path string, receipt []byte) error {
	return syscall.Setxattr(path, receiptName, receipt, 0)
}

func getReceipt(path string) ([]byte, error) {
	receipt := make([]byte, 256)
	size, err := syscall.Getxattr(path, receiptName, receipt)
	return receipt[:max(size, 0)], err
}
