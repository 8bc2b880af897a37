from facerecon_tf.cli.main import main

main()
