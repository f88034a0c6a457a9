// RUN: gradc-opt %s --legalize --emit=mhlo | filecheck %s

// Every function is converted, and keeps its name. The statistics of bf16 are computed in f32.
// CHECK-LABEL: func.func @batch_norm_grad_mixed(
// CHECK-DAG:   mhlo.convert %arg0 : (tensor<2x4x4x3xbf16>) -> tensor<2x4x4x3xf32>
// CHECK:       %[[DX:.*]] = mhlo.convert {{.*}} -> tensor<2x4x4x3xbf16>
// CHECK:       return %[[DX]]
!half = tensor<2x4x4x3xbf16>
!image = tensor<2x4x4x3xf32>
!stat = tensor<3xf32>
func.func @batch_norm_grad_mixed(%dy: !half, %x: !half, %scale: !stat, %mean: !stat, %var: !stat) -> !half {
  %0:5 = "tf.FusedBatchNormGradV2"(%dy, %x, %scale, %mean, %var) {epsilon = 0.001 : f32, is_training = false}
      : (!half, !half, !stat, !stat, !stat) -> (!half, !stat, !stat, !stat, !stat)
  func.return %0#0 : !half
}

// CHECK-LABEL: func.func @batch_norm_grad(
// CHECK:       mhlo.rsqrt
// CHECK:       %[[DX:.*]] = mhlo.convert {{.*}} -> tensor<2x4x4x3xbf16>
// CHECK:       return %[[DX]]
func.func @batch_norm_grad(%dy: !image, %x: !image, %scale: !stat, %mean: !stat, %var: !stat) -> !half {
  %0:5 = "tf.FusedBatchNormGrad"(%dy, %x, %scale, %mean, %var) {T = "tfdtype$DT_FLOAT", data_format = "NHWC", is_training = true}
      : (!image, !image, !stat, !stat, !stat) -> (!image, !stat, !stat, !stat, !stat)
  %1 = func.call @narrow(%0#0) : (!image) -> !half
  func.return %1 : !half
}

// A function that only its callers can type is inlined into them.
// CHECK-NOT: @narrow
func.func private @narrow(%x: tensor<*xf32>) -> tensor<*xbf16> {
  %0 = "tf.Cast"(%x) {Truncate = false} : (tensor<*xf32>) -> tensor<*xbf16>
  func.return %0 : tensor<*xbf16>
}
