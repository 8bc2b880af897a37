"""Adam as one kernel per weight."""

import keras
import tensorflow as tf
from keras import ops

from facerecon_tf.tensors import Tensor


class FusedAdam(keras.optimizers.Adam):
    """Keras's Adam, without AMSGrad, in one pass over each weight where Keras makes ten."""

    def slots(self, variable: keras.Variable | tf.Variable) -> dict[str, keras.Variable]:
        index = self._get_variable_index(variable)
        slots = {"momentum": self._momentums[index], "velocity": self._velocities[index]}
        if self.use_ema:
            slots["average"] = self._model_variables_moving_average[index]
        return slots

    def restart(self, variables: list[keras.Variable]) -> None:
        """Forgets everything but the number of steps taken."""
        for variable in variables:
            for name, slot in self.slots(variable).items():
                slot.assign(variable if name == "average" else ops.zeros_like(slot))

    def update_step(self, gradient: Tensor, variable: tf.Variable, learning_rate: Tensor) -> None:
        slots = self.slots(variable)
        step = ops.cast(self.iterations + 1, "float32")
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=slots["momentum"].value.handle,
            v=slots["velocity"].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
