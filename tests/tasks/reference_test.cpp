// Ties each reference, on each device, to values computed by PyTorch and NumPy in float64.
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

INSTANTIATE_TEST_SUITE_P(, Reference, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
