#include "judge/ratios.h"

#include <algorithm>
#include <cmath>

#include "judge/reason.h"

namespace assay {
namespace {

// NaN counts as infinite.
struct Ratio {
  std::string condition;
  double size = 0;
};

ExtendedMatrix matrix_of(const Tensor& tensor) {
  ExtendedMatrix a(tensor.shape());
  for (Index i = 0; i < a.size(); ++i) a[i] = tensor.at(i);
  return a;
}

ExtendedMatrix difference(ExtendedMatrix a, const ExtendedMatrix& b) {
  for (Index i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

Extended one_norm(const ExtendedMatrix& a) {
  Extended largest = 0;
  for (Index j = 0; j < a.columns(); ++j) {
    Extended sum = 0;
    for (Index i = 0; i < a.rows(); ++i) sum += std::abs(a(i, j));
    largest = std::max<Extended>(largest, std::isnan(sum) ? infinity : sum);
  }
  return largest;
}

// With `values` on its diagonal.
ExtendedMatrix diagonal_matrix(const ExtendedMatrix& values, Index rows, Index columns) {
  return tabulate<ExtendedComplex>(rows, columns, [&](Index i, Index j) { return i == j ? values[i] : 0; });
}

class Ratios {
 public:
  explicit Ratios(const Tensor& operand)
      : a_(matrix_of(operand)),
        epsilon_(epsilon(operand.dtype())),
        tiny_(smallest_normal(operand.dtype())),
        unit_(epsilon_ * static_cast<Extended>(std::max(a_.rows(), a_.columns()))) {}

  [[nodiscard]] const ExtendedMatrix& a() const { return a_; }
  std::vector<Ratio> list() && { return std::move(list_); }

  void reconstruction(std::string condition, const ExtendedMatrix& rebuilt) {
    add(std::move(condition), one_norm(difference(rebuilt, a_)), one_norm(a_) * unit_);
  }

  void solution(const ExtendedMatrix& x, const ExtendedMatrix& b) {
    add("A X = B", one_norm(difference(product(a_, x), b)), one_norm(a_) * one_norm(x) * unit_);
  }

  void orthonormal(std::string condition, const ExtendedMatrix& q) {
    const ExtendedMatrix gram = product(adjoint(q), q);
    add(std::move(condition), one_norm(difference(gram, identity<ExtendedComplex>(q.columns(), q.columns()))),
        epsilon_ * static_cast<Extended>(q.rows()));
  }

  void triangular(std::string condition, const ExtendedMatrix& t, bool is_upper) {
    const auto stray = [&](Index i, Index j) { return (is_upper ? i > j : i < j) ? t(i, j) : 0; };
    add(std::move(condition), one_norm(tabulate<ExtendedComplex>(t.rows(), t.columns(), stray)), 0);
  }

  void values(const Tensor& got, bool are_singular, std::optional<std::vector<Extended>> known, const Tensor* other) {
    const std::vector<Extended> own = ascending(got, are_singular);
    const bool is_ordered = std::ranges::is_sorted(own) && (!are_singular || own.empty() || own[0] >= 0);
    add("the values are in order", is_ordered ? 0 : 1, epsilon_);
    // Without vectors or a known spectrum, this is all that ties them to the matrix.
    Extended squares = 0;
    Extended entries = 0;
    for (const Extended value : own) squares += value * value;
    for (const ExtendedComplex entry : a_.data) entries += std::norm(entry);
    add("the values have the norm of A", std::abs(std::sqrt(squares) - std::sqrt(entries)), std::sqrt(entries) * unit_);
    if (known) std::ranges::sort(*known);
    if (known) agreement("the values are the known ones", own, *known);
    if (other != nullptr)
      agreement("the values are those that come with vectors", own, ascending(*other, are_singular));
  }

 private:
  static std::vector<Extended> ascending(const Tensor& values, bool descend) {
    std::vector<Extended> list(values.size());
    for (Index i = 0; i < values.size(); ++i) list[descend ? values.size() - 1 - i : i] = values.at(i).real();
    return list;
  }

  void agreement(std::string condition, const std::vector<Extended>& own, const std::vector<Extended>& other) {
    Extended gap = 0;
    Extended largest = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      gap = std::max(gap, std::abs(own[i] - other[i]));
      largest = std::max(largest, std::abs(other[i]));
    }
    add(std::move(condition), gap, std::max(largest * unit_, tiny_));
  }

  void add(std::string condition, Extended error, Extended unit) {
    const auto size = static_cast<double>(error == 0 ? 0 : error / unit);
    list_.push_back({std::move(condition), std::isnan(size) ? infinity : size});
  }

  ExtendedMatrix a_;
  Extended epsilon_;
  Extended tiny_;
  Extended unit_;
  std::vector<Ratio> list_;
};

std::vector<Ratio> ratios_of(const std::string& op, const std::vector<Tensor>& inputs,
                             const std::vector<Tensor>& results, const KnownValues& known) {
  const auto& spectrum = known.spectrum;
  Ratios ratios(inputs[0]);
  std::vector<ExtendedMatrix> y(results.size());
  std::ranges::transform(results, y.begin(), matrix_of);
  if (op == "svd") {
    ratios.reconstruction("U S Vᴴ = A",
                          product(product(y[0], diagonal_matrix(y[1], y[0].columns(), y[2].rows())), y[2]));
    ratios.orthonormal("UᴴU = I", y[0]);
    ratios.orthonormal("VᴴV = I", adjoint(y[2]));
    ratios.values(results[1], true, spectrum, nullptr);
  } else if (op == "eigh") {
    const Index order = y[0].size();
    ratios.reconstruction("V Λ Vᴴ = A", product(product(y[1], diagonal_matrix(y[0], order, order)), adjoint(y[1])));
    ratios.orthonormal("VᴴV = I", y[1]);
    ratios.values(results[0], false, spectrum, nullptr);
  } else if (op == "svdvals" || op == "eigvalsh") {
    ratios.values(results[0], op == "svdvals", spectrum, known.with_vectors ? &*known.with_vectors : nullptr);
  } else if (op == "qr") {
    ratios.reconstruction("Q R = A", product(y[0], y[1]));
    ratios.orthonormal("QᴴQ = I", y[0]);
    ratios.triangular("R is triangular", y[1], true);
  } else if (op == "lu") {
    ratios.reconstruction("P L U = A", product(y[0], product(y[1], y[2])));
    ratios.orthonormal("PᵀP = I", y[0]);
    ratios.triangular("L is triangular", y[1], false);
    ratios.triangular("U is triangular", y[2], true);
  } else if (op == "cholesky") {
    ratios.reconstruction("L Lᴴ = A", product(y[0], adjoint(y[0])));
    ratios.triangular("L is triangular", y[0], false);
  } else {
    ratios.solution(y[0], matrix_of(inputs[1]));
  }
  return std::move(ratios).list();
}

// A ratio at or above it fails.
double threshold_of(const std::string& op) { return op.starts_with("svd") ? 50 : op.starts_with("eig") ? 60 : 30; }

bool is_finite(const Tensor& tensor) {
  return std::ranges::all_of(counting(tensor.size()), [&](Index i) { return std::isfinite(std::abs(tensor.at(i))); });
}

}  // namespace

ExtendedMatrix product(const ExtendedMatrix& a, const ExtendedMatrix& b) {
  return tabulate<ExtendedComplex>(a.rows(), b.columns(),
                                   [&, inner = a.columns(), width = b.columns()](Index i, Index j) {
                                     Extended real = 0;
                                     Extended imaginary = 0;
                                     for (Index k = 0; k < inner; ++k) {
                                       const ExtendedComplex& x = a[i * inner + k];
                                       const ExtendedComplex& y = b[k * width + j];
                                       real += x.real() * y.real() - x.imag() * y.imag();
                                       imaginary += x.real() * y.imag() + x.imag() * y.real();
                                     }
                                     return ExtendedComplex(real, imaginary);
                                   });
}

Verdict grade_by_ratios(const Case& test, const std::vector<Tensor>& results, const KnownValues& known) {
  const std::string op = ops_used(test.program).at(0);
  const Ratio worst = std::ranges::max(ratios_of(op, test.inputs, results, known), {}, &Ratio::size);
  Verdict verdict{Grade::ok, Reason::ratio, "", Basis::ratios,
                  Evidence{"the ratio for " + worst.condition, false, worst.size, 0, worst.size, threshold_of(op)}};
  if (worst.size >= threshold_of(op))
    verdict.grade = std::ranges::all_of(results, is_finite) ? Grade::wrong : Grade::nonfinite;
  return verdict;
}

bool takes_every_matrix(const Case& test) {
  const std::string op = ops_used(test.program).at(0);
  return op != "lu" && op != "solve" && op != "cholesky";
}

}  // namespace assay
