// RUN: gradc-opt %s --split-input-file --verify-diagnostics

func.func @shapes(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error@+1 {{MatMul cannot multiply f32[2,3] by f32[2,3]}}
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  // expected-note@-3 {{arg0 is declared here}}
  return %0 : tensor<*xf32>
}

// -----

func.func @undefined(%x: tensor<f32>) -> tensor<f32> {
  // expected-error@+1 {{%y is not defined}}
  return %y : tensor<f32>
}

// -----

func.func @constant() -> tensor<3xf32> {
  // expected-error@+1 {{the stored values do not fit the type f32[3]}}
  %0 = "tf.Const"() {value = dense<[1.0, 2.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @dialect(%x: tensor<f32>) -> tensor<f32> {
  // expected-error@+1 {{unsupported op tfl.add}}
  %0 = tfl.add %x, %x : tensor<f32>
  return %0 : tensor<f32>
}
