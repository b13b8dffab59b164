// Ties each reference, on each device, to values computed by PyTorch and NumPy in float64, or
// worked out from the formula.
#include <cfloat>

#include "tasks/reference_fixture.hpp"

namespace kjudge::testing {
namespace {

class Reference : public ReferenceFixture {};

TEST_P(Reference, EluGlu) {
  const Values x{-1, 0, 2, -20, 3, 5, -0.5, 1};
  expect("elu_glu", {8}, {1}, {x}, {-1.89636168, 0, -1, -0.999999998});
  expect("elu_glu", {8}, {0.5}, {x}, {-0.948180838, 0, -1, -0.499999999});
  expect("elu_glu", {2, 2}, {1}, {{2, 3, 5, 7}}, {6, 35});
}

TEST_P(Reference, Softmax2d) {
  expect("softmax2d", {1, 3, 1, 1}, {}, {{1, 2, 3}}, {0.0900305732, 0.244728471, 0.665240956});
  expect("softmax2d", {2, 2, 1, 1}, {}, {{1000, 1000, -FLT_MAX, -FLT_MAX}}, {0.5, 0.5, 0.5, 0.5});
  expect("softmax2d", {1, 3, 1, 1}, {}, {{-kInf, -kInf, 0}}, {0, 0, 1});
  expect("softmax2d", {1, 2, 2, 2}, {}, {{-kInf, kInf, 1, 7, -kInf, 0, kNan, 7}},
         {kNan, kNan, kNan, 0.5, kNan, kNan, kNan, 0.5});
}

TEST_P(Reference, RobustScaleGate) {
  const auto gate = [&](const Values& x, const Values& y) {
    expect("robust_scale_gate", {std::ssize(x)}, {1e-5}, {x}, y);
  };
  gate({1, 2, 3, 4}, {-0.548291193, -0.220198169, 0.238142341, 0.73650666});
  gate({5, -1, 2, 0, 9}, {0.595983097, -0.16136453, 0, -0.1999996, 1.39982445});
  gate({3, 1, 4, 1, 5, 9},
       {-0.119071468, -0.456910469, 0.122751417, -0.456910469, 0.37248925, 1.3748269});
  gate({0, 0, 0, 0, 1}, {0, 0, 0, 0, 73105.8579});
  gate({1, kNan, 3, 4, 5}, Values(5, kNan));
  gate({1, -kNan, 3, 4, 5}, Values(5, kNan));
}

TEST_P(Reference, ChannelShuffle) {
  const Values x{0, 1, 2, 3, 4, 5};
  expect("channel_shuffle", {1, 6, 1, 1}, {2}, {x}, {0, 3, 1, 4, 2, 5});
  expect("channel_shuffle", {1, 6, 1, 1}, {3}, {x}, {0, 2, 4, 1, 3, 5});
  expect("channel_shuffle", {1, 4, 2, 1}, {2}, {{0, 1, 2, 3, 4, 5, 6, 7}},
         {0, 1, 4, 5, 2, 3, 6, 7});
}

TEST_P(Reference, PairwiseDistance) {
  const Values row{1, -2, 3, 4};
  for (const auto& [p, y] : {std::pair{2.0, 2e-6}, {1.0, 4e-6}, {kInf, 1e-6}}) {
    expect("pairwise_distance", {1, 4}, {p, 1e-6}, {row, row}, {y});
  }
  for (const auto& [p, y] :
       {std::pair{2.0, 4.9999998}, {1.0, 7.0}, {kInf, 3.999999}, {3.0, 4.4979411}}) {
    expect("pairwise_distance", {2, 2}, {p, 1e-6}, {{3, 0, kNan, 9}, {0, 4, 0, 0}}, {y, kNan});
  }
}

TEST_P(Reference, LayerNorm) {
  // Both rows have a variance of 3, so that with eps = 1 each distance is halved.
  expect("layer_norm", {2, 4}, {1},
         {{0, 0, 0, 4, 1e6 + 4, 1e6, 1e6, 1e6}, {1, 2, -4, 2}, {0, 3, 5, 7}},
         {-0.5, 2, 7, 10, 1.5, 2, 7, 6});
  expect("layer_norm", {2, 1}, {1e-5}, {{9, kNan}, {2}, {3}}, {3, kNan});
}

TEST_P(Reference, CrossEntropy) {
  // log(e + e^2 + e^3) is 3.40760596444.
  expect("cross_entropy", {3, 3}, {}, {{1, 2, 3, 1001, 1002, 1003, kNan, 0, 0}, {0, 2, -100}},
         {2.40760596444, 0.40760596444, 0});
  expect("cross_entropy", {3, 3}, {}, {{5, -kInf, 5, 5, -kInf, 5, -kInf, -kInf, -kInf}, {2, 1, 0}},
         {std::log(2.0), kInf, kNan});
}

TEST_P(Reference, PrefixSum) {
  expect("prefix_sum", {2, 3}, {}, {{1, -2, 4, 8, kNan, 1}}, {1, -1, 3, 8, kNan, kNan});
  // Rows of 1, 2, 3 and so on, which cross the pieces of the reference at two levels.
  constexpr int kLength = 1100;
  Values x;
  Values y;
  for (int i = 0; i < 3 * kLength; ++i) {
    const double n = x.emplace_back(i % kLength + 1);
    y.push_back(n * (n + 1) / 2);
  }
  expect("prefix_sum", {3, kLength}, {}, {x}, y);
}

TEST_P(Reference, TopK) {
  const Values x{2, 7, -1, 7, 3, -0.0, -kInf, 0, -5, -kInf};
  expect("top_k", {2, 5}, {4}, {x}, {7, 7, 3, 2, 0, 0, -5, -kInf});
  expect("top_k", {2, 5}, {4}, {x}, {1, 3, 4, 0, 0, 2, 3, 1}, /*output=*/1);
  Values long_row(600, 1);
  long_row[599] = long_row[70] = 2;
  expect("top_k", {1, 600}, {4}, {long_row}, {70, 599, 0, 1}, /*output=*/1);
}

TEST_P(Reference, Matmul) {
  expect("matmul", {2, 3, 2}, {}, {{1, 2, 3, 4}, {5, 6, -1, 0, 0.5, 8}},
         {17, -1, 16.5, 39, -3, 33.5});
  expect("matmul", {1, 2, 0}, {}, {{}, {}}, {0, 0});
  // Beyond one tile each way: row i of a is (i, 1), and row j of w is (16, j).
  Values a;
  Values w;
  Values y;
  for (int j = 0; j < 11; ++j) w.insert(w.end(), {16, 1.0 * j});
  for (int i = 0; i < 9; ++i) {
    a.insert(a.end(), {1.0 * i, 1});
    for (int j = 0; j < 11; ++j) y.push_back(16 * i + j);
  }
  expect("matmul", {9, 11, 2}, {}, {a, w}, y);
}

TEST_P(Reference, Attention) {
  const auto rows = [](const Values& values) {  // each holds one value 64 times
    Values all;
    for (const double value : values) all.insert(all.end(), 64, value);
    return all;
  };
  // A score is 64 q k / 8. The first head's are (0, 2) and (0, 1), and the second's are all equal.
  const std::vector<Values> inputs{rows({2, 1, 0, 0}), rows({0, 0.125, 3, 5}), rows({0, 1, 2, 6})};
  const auto logistic = [](double x) { return 1 / (1 + std::exp(-x)); };
  expect("attention", {1, 2, 2, 64}, {0}, inputs, rows({logistic(2), logistic(1), 4, 4}));
  expect("attention", {2, 1, 2, 64}, {1}, inputs, rows({0, logistic(1), 2, 4}));
}

INSTANTIATE_TEST_SUITE_P(, Reference, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
