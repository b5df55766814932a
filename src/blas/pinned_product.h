#pragma once

#include "blas/engine.h"
#include "fuse/convert.h"

namespace gpumat {

// Whether operands of another type than the result's are converted to it. The originals then need
// not stay on the device.
enum class Operands : std::uint8_t { as_stored, converted };

// Pins a product's three matrices for a scope, and fills in their memory.
class PinnedProduct {
 public:
  PinnedProduct(Product product, Operands operands)
      : product_(std::move(product)),
        a_(pinned(product_.a, operands)),
        b_(product_.symmetric ? Pin(product_.a.buffer) : pinned(product_.b, operands)),
        c_(product_.c.buffer) {
    if (product_.symmetric) product_.b = product_.a.transposed();
    product_.a_memory = a_.memory();
    product_.b_memory = b_.memory();
    product_.c_memory = c_.memory();
  }

  const Product& get() const { return product_; }

 private:
  Pin pinned(Array& x, Operands operands) const {
    if (operands == Operands::converted && x.type() != product_.type()) {
      x = converted(x, {x.device(), product_.type(), Home::device});
    }
    return Pin(x.buffer);
  }

  Product product_;
  Pin a_, b_, c_;
};

}  // namespace gpumat
