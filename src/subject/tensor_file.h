#pragma once

#include <cstdint>
#include <vector>

#include "base/json_fwd.h"
#include "subject/process.h"
#include "tensor/tensor.h"

namespace assay {

// The file in shared memory through which tensors go to a worker and back.
class TensorFile {
 public:
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  // Where the worker may write.
  [[nodiscard]] std::int64_t free_offset() const { return end_; }

  // Forgets everything, so that an old result cannot pass for a new one.
  void clear();
  // Returns the tensor's description in the protocol.
  Json write(const Tensor& tensor);
  // One tensor for each of `expected`, of whatever type is described. Throws an InputError for a description that no
  // honest worker gives.
  [[nodiscard]] std::vector<Tensor> read(const Json& descriptions, const std::vector<TensorType>& expected) const;

 private:
  [[nodiscard]] Tensor read_one(const Json& description, const TensorType& expected) const;

  Descriptor file_ = memory_file();
  std::int64_t end_ = 0;
};

}  // namespace assay
